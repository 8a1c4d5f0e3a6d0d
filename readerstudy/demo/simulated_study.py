"""Filling a launched study with simulated reads and survey answers."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from evaluation.simulation import simulate_reads, simulate_responses
from readerstudy.reading.models import Answer, Read
from readerstudy.results.tables import case_table, reads_table
from readerstudy.studies.models import Assignment, Study
from readerstudy.studies.roles import readers
from readerstudy.surveys.responding import respond

_BETWEEN_CASES = timedelta(minutes=3)


@transaction.atomic
def simulate_study(study: Study, seed: int) -> None:
    """Backdates the launch, so that the sessions lie a real washout apart."""
    washout = timedelta(days=study.protocol.washout_days)
    study.is_simulated, study.launched_at = True, timezone.now() - washout - timedelta(days=3)
    study.save()

    assignments = Assignment.objects.filter(reader__study=study)
    simulated = simulate_reads(reads_table(study, case_table(study)), seed)
    reads = []
    for assignment, seconds in zip(assignments, simulated["seconds"], strict=True):
        session_start = study.launched_at + (assignment.session - 1) * (washout + timedelta(days=1))
        opened = session_start + assignment.position * _BETWEEN_CASES
        answered = opened + timedelta(seconds=seconds)
        reads.append(
            Read(
                assignment=assignment, opened_at=opened, last_seen_at=answered, answered_at=answered
            )
        )
    Answer.objects.bulk_create(
        Answer(read=read, key="simulated", birads=birads)
        for read, birads in zip(Read.objects.bulk_create(reads), simulated["birads"], strict=True)
    )

    members = readers(study)
    responses = simulate_responses(study.survey.questionnaire, len(members), seed)
    for member, answers in zip(members, responses, strict=True):
        respond(study.survey, member.user, answers)
