"""The data lock, and checking a study against its fingerprints."""

from django.db import transaction
from django.utils import timezone

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.audit.models import record
from readerstudy.reading.models import Answer, Read
from readerstudy.studies.launching import fingerprint, launch_fingerprint
from readerstudy.studies.models import Assignment, Study
from readerstudy.studies.roles import readers


def hold_open_study(study: Study) -> None:
    """Until the transaction ends. An answer holds its reader's row, so none lands meanwhile."""
    study.lock_row()
    if study.state != Study.State.OPEN:
        raise InputError("That is possible only while the study is open for reading.")
    list(readers(study).select_for_update(no_key=True))


@transaction.atomic
def lock_data(study: Study, actor: User) -> None:
    """End reading for good, which is what makes the results visible."""
    hold_open_study(study)
    study.state, study.locked_at = Study.State.LOCKED, timezone.now()
    study.answers_fingerprint = answers_fingerprint(study)
    study.save()
    record(actor, "locked the data", study, fingerprint=study.answers_fingerprint)


def answers_fingerprint(study: Study) -> str:
    """Covers everything since launch that results are computed from."""
    read = ("assignment__reader__pseudonym", "assignment__position", "attempt")
    timing = ("opened_at", "answered_at", "paused_seconds", "silent_seconds", "interruptions")
    display = (f"display_check__{name}" for name in ("screen", "steps_distinct", "targets_seen"))
    tables = [
        Read.objects.filter(assignment__reader__study=study).values_list(
            *read, *timing, "observed", *display
        ),
        Answer.objects.filter(read__assignment__reader__study=study).values_list(
            *(f"read__{name}" for name in read), "revision", "values"
        ),
        Assignment.objects.filter(reader__study=study, is_added=True).values_list(
            "reader__pseudonym", "position", "session", "case__number", "arm"
        ),
        readers(study).values_list("pseudonym", "site", "experience", "is_withdrawn"),
        study.cases.values_list("number", "is_excluded", "corrected_truth"),
        study.deviations.values_list("at", "kind", "summary", "reason"),
    ]
    return fingerprint([sorted(map(fingerprint, rows)) for rows in tables])


def verify(study: Study) -> dict[str, bool]:
    """Whether each fingerprint that the study has so far still matches its data."""
    checks = {
        "launch": (study.launch_fingerprint, launch_fingerprint),
        "answers": (study.answers_fingerprint, answers_fingerprint),
    }
    return {name: compute(study) == stored for name, (stored, compute) in checks.items() if stored}
