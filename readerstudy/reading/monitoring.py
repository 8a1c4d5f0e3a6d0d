"""Following a running study, without any view of accuracy, and locking its data."""

from django.db import transaction
from django.db.models import Count, Max, Q, QuerySet
from django.utils import timezone

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.audit.models import record
from readerstudy.reading.models import Answer
from readerstudy.studies.launching import fingerprint
from readerstudy.studies.models import Membership, Study
from readerstudy.studies.roles import readers


def reader_progress(study: Study) -> QuerySet[Membership]:
    answered = Q(assignments__reads__answered_at__isnull=False)
    return (
        readers(study)
        .select_related("user")
        .annotate(
            total=Count("assignments", distinct=True),
            done=Count("assignments", distinct=True, filter=answered),
            interrupted=Count(
                "assignments__reads", filter=answered & ~Q(assignments__reads__interruptions=[])
            ),
            last_answer_at=Max("assignments__reads__answered_at"),
        )
        .order_by("pk")
    )


@transaction.atomic
def lock_data(study: Study, actor: User) -> None:
    """End reading for good, which is what makes the results visible."""
    study.refresh_from_db(from_queryset=Study.objects.select_for_update())
    if study.state != Study.State.OPEN:
        raise InputError("Only a study that is open for reading can be locked.")
    # An answer holds its reader's row, so it lands wholly before the lock or is refused.
    list(readers(study).select_for_update())
    study.state, study.locked_at = Study.State.LOCKED, timezone.now()
    study.answers_fingerprint = answers_fingerprint(study)
    study.save()
    record(actor, "locked the data", study, fingerprint=study.answers_fingerprint)


def answers_fingerprint(study: Study) -> str:
    answers = Answer.objects.filter(read__assignment__reader__study=study).values_list(
        "read__assignment__reader__pseudonym",
        "read__assignment__position",
        "read__attempt",
        "revision",
        "birads",
        "read__opened_at",
        "read__answered_at",
        "read__paused_seconds",
        "read__interruptions",
    )
    return fingerprint(sorted(answers))
