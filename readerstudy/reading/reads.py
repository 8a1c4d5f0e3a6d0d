"""Opening and answering assignments. Every step can be repeated without harm."""

from collections.abc import Iterable
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from evaluation.birads import FORCED_CHOICES
from evaluation.errors import InputError
from readerstudy.reading import clock
from readerstudy.reading.models import Read
from readerstudy.reading.worklist import worklist
from readerstudy.studies.models import Assignment, Membership, Study


class OutOfTurnError(InputError):
    """The request does not fit where the reader is, as from a stale tab."""


@transaction.atomic
def open_read(assignment: Assignment) -> Read:
    """Start the clock, unless it is already running."""
    reader, now = _take_turn(assignment)
    if worklist(reader, now).upcoming[:1] != [assignment]:
        raise OutOfTurnError("This is not your current case.")
    read, created = assignment.reads.get_or_create(defaults={"opened_at": now, "last_seen_at": now})
    if not created:
        clock.hear_from_reader(read, now)
        read.save()
    return read


@transaction.atomic
def update_clock(assignment: Assignment, event: str, interruptions: Iterable[str] = ()) -> Read:
    """`event` is `heartbeat`, `pause` or `resume`."""
    reader, now = _take_turn(assignment)
    read = _running_read(assignment, reader)
    if event == "heartbeat":
        clock.hear_reading(read, now, interruptions)
    else:
        clock.hear_from_reader(read, now, interruptions)
        (clock.pause if event == "pause" else clock.resume)(read, now)
    read.save()
    return read


@transaction.atomic
def answer(
    assignment: Assignment, birads: str, key: str, interruptions: Iterable[str] = ()
) -> None:
    """Store the answer and stop the clock. A replay can only add interruptions."""
    if birads not in FORCED_CHOICES:
        raise InputError(f"BI-RADS must be one of {', '.join(FORCED_CHOICES)}.")
    reader, now = _take_turn(assignment)
    if replayed := assignment.reads.filter(answers__key=key, answers__birads=birads).first():
        if reader.study.state == Study.State.OPEN:
            clock.interrupt(replayed, now, interruptions)
            replayed.save()
        return
    read = _running_read(assignment, reader)
    clock.hear_reading(read, now, interruptions)
    clock.resume(read, now)
    read.answered_at = now
    read.save()
    read.answers.create(key=key, birads=birads)


def _take_turn(assignment: Assignment) -> tuple[Membership, datetime]:
    """Queue behind this reader's other requests and any data lock, then read the clock."""
    reader = Membership.objects.select_for_update().get(pk=assignment.reader_id)
    return reader, timezone.now()


def _running_read(assignment: Assignment, reader: Membership) -> Read:
    if reader.study.state != Study.State.OPEN:
        raise OutOfTurnError("The study’s data have been locked.")
    read = assignment.reads.order_by("attempt").last()
    if read is None:
        raise OutOfTurnError("This case has not been opened.")
    if read.answered_at:
        raise OutOfTurnError("This case already has an answer, which was kept.")
    return read
