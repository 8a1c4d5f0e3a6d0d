"""Emails to readers whose cases are waiting."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Max
from django.urls import reverse
from django.utils import timezone

from readerstudy.accounts.mail import can_send_email, send_email
from readerstudy.reading.worklist import washout_end, worklist
from readerstudy.studies.models import Membership, Role, Study


def send_reminders() -> None:
    if not can_send_email():
        return
    now = timezone.now()
    readers = Membership.objects.filter(
        role=Role.READER, is_withdrawn=False, user__is_active=True, study__state=Study.State.OPEN
    ).exclude(user__email="")
    for reader in readers.annotate(read_at=Max("assignments__reads__last_seen_at")):
        todo = worklist(reader, now)
        # The first cases of a second session can unlock weeks before the rest.
        is_second = bool(todo.upcoming) and todo.upcoming[0].session == 2
        if is_second and (washout_end(reader) or now) > now:
            continue
        if todo.state in ("joining", "reading") and _is_due(reader, reader.read_at, now):
            context = {"study": reader.study, "worklist": todo, "link": _link(reader.study)}
            if send_email(reader.user, "reminder", context):
                Membership.objects.filter(pk=reader.pk).update(reminded_at=now)


def _is_due(reader: Membership, read_at: datetime | None, now: datetime) -> bool:
    """Quiet for long enough. After a washout that is at once, since none is sent during it."""
    days = reader.study.protocol.reminder_days
    last = max(filter(None, [read_at, reader.reminded_at]), default=None)
    return bool(days) and (last is None or now - last >= timedelta(days=days))


def _link(study: Study) -> str:
    return settings.PUBLIC_URL + reverse("room", args=[study.pk])
