"""What comes before a reader's cases: consent, experience and the display check."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from evaluation.errors import InputError
from readerstudy.audit.models import record
from readerstudy.compiled import compiled
from readerstudy.reading.models import DisplayCheck
from readerstudy.studies.models import Membership, Study

SITTING = timedelta(hours=12)
SPECIALITIES = ("Breast radiologist", "General radiologist", "Resident or fellow", "Other")


@transaction.atomic
def enrol(reader: Membership, experience: Mapping[str, Any]) -> None:
    """`experience` has `speciality`, `years` and `exams_per_year`."""
    reader.refresh_from_db(from_queryset=Membership.objects.select_for_update(no_key=True))
    if reader.study.state != Study.State.OPEN or reader.is_withdrawn:
        raise InputError("This study is closed.")
    if not reader.consented_at:
        reader.consented_at, reader.experience = timezone.now(), dict(experience)
        reader.save()
        record(reader.user, "consented", reader.study)


def experience_group(experience: Mapping[str, Any]) -> str:
    if "years" not in experience:
        return ""
    return "10 years or more" if experience["years"] >= 10 else "under 10 years"


def current_display_check(reader: Membership, session: int, now: datetime) -> DisplayCheck | None:
    """This sitting's. Practice and the first session are one."""
    if not reader.study.protocol.checks_display:
        return None
    for latest in _latest_display_check(reader.pk):
        if max(latest.session, 1) == max(session, 1) and now - latest.at < SITTING:
            return latest
    return None


@compiled
def _latest_display_check(reader_id: int) -> QuerySet[DisplayCheck]:
    return DisplayCheck.objects.filter(reader=reader_id).order_by("-pk")[:1]


def record_display_check(reader: Membership, **outcome: Any) -> DisplayCheck:
    return reader.display_checks.create(at=timezone.now(), **outcome)
