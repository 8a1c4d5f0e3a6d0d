"""Filling a launched study with simulated reads and survey answers."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from readerstudy.reading.models import Answer, Read
from readerstudy.results.rehearsal import simulate, simulated_experience
from readerstudy.studies.assistance import assistance_of
from readerstudy.studies.models import Assignment, Study
from readerstudy.studies.roles import readers
from readerstudy.surveys.responding import simulate_survey


@transaction.atomic
def simulate_study(study: Study) -> None:
    """Backdates the launch, so that the sessions lie a real washout apart."""
    start = timezone.now() - timedelta(days=study.protocol.washout_days + 3)
    study.is_simulated, study.launched_at = True, start
    study.save()
    members = list(readers(study))
    for number, member in enumerate(members, start=1):
        member.consented_at, member.experience = start, simulated_experience(number)
        member.save()

    assignments = Assignment.objects.filter(reader__study=study)
    schedule = list(assignments.select_related("reader", "case"))
    outcomes = simulate(study, schedule, dict(assistance_of(study)), start)
    reads = Read.objects.bulk_create(
        Read(
            assignment=assignment,
            opened_at=outcome.opened_at or start,
            last_seen_at=outcome.answered_at or start,
            answered_at=outcome.answered_at,
        )
        for assignment, outcome in zip(schedule, outcomes, strict=True)
    )
    Answer.objects.bulk_create(
        Answer(read=read, key="simulated", at=read.last_seen_at, values=outcome.values)
        for read, outcome in zip(reads, outcomes, strict=True)
    )
    assignments.update(status=Assignment.Status.ANSWERED)

    for number, scheduled in enumerate(study.scheduled_surveys.all()):
        people = [member.user for member in members]
        simulate_survey(scheduled.survey, people, study.protocol.seed + number)
