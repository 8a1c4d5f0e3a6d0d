"""Opening and answering assignments. Every step can be repeated without harm."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from evaluation.errors import InputError
from readerstudy.compiled import compiled
from readerstudy.reading import clock
from readerstudy.reading.answers import checked_answer
from readerstudy.reading.enrolment import current_display_check
from readerstudy.reading.models import Answer, Read
from readerstudy.reading.worklist import Status, turn
from readerstudy.studies.models import Assignment, Membership, Study
from readerstudy.studies.protocol import ASSISTED, UNASSISTED

CORRECTION_WINDOW = timedelta(minutes=2)


class OutOfTurnError(InputError):
    """The request does not fit where the reader is, as from a stale tab."""


@transaction.atomic
def open_read(assignment: Assignment) -> Read:
    """Start the clock, unless it is already running."""
    now = _take_turn(assignment)
    if turn(assignment.reader, now).upcoming[:1] != [assignment]:
        raise OutOfTurnError("This is not your current case.")
    if assignment.status != Status.OPEN:
        return _start(assignment, now)
    read = _running_read(assignment)
    clock.hear_from_reader(read, now)
    read.save()
    return read


def _start(assignment: Assignment, now: datetime) -> Read:
    attempt = assignment.reads.count() + 1 if assignment.status == Status.REOPENED else 1
    assignment.set_status(Status.OPEN)
    return assignment.reads.create(
        attempt=attempt,
        opened_at=now,
        last_seen_at=now,
        display_check=current_display_check(assignment.reader, assignment.session, now),
    )


@transaction.atomic
def update_clock(assignment: Assignment, event: str, report: clock.Report = clock.NOTHING) -> Read:
    """`event` is `heartbeat`, `pause` or `resume`."""
    now = _take_turn(assignment)
    read = _running_read(assignment)
    if event == "heartbeat":
        clock.hear_reading(read, now, report)
    else:
        clock.hear_from_reader(read, now, report)
        (clock.pause if event == "pause" else clock.resume)(read, now)
    read.save()
    return read


def checked(assignment: Assignment, given: Mapping[str, Any]) -> dict[str, Any]:
    sides: list[str] = []
    if given.get("marks"):
        views = assignment.case.views.filter(days_earlier=0)
        sides = list(views.values_list("image__breast__side", flat=True))
    return checked_answer(assignment.reader.study.protocol, given, sides)


@transaction.atomic
def answer(
    assignment: Assignment,
    given: Mapping[str, Any] | None,
    key: str,
    report: clock.Report = clock.NOTHING,
) -> None:
    """Store the answer and stop the clock. A replay can only add interruptions.

    `given` is None for a case that the reader has flagged and cannot read: a missing read.
    """
    values = {} if given is None else checked(assignment, given)
    now = _take_turn(assignment)
    if replayed := _stored(assignment, key, values):
        if assignment.reader.study.state == Study.State.OPEN:
            clock.interrupt(replayed.read, now, report.interruptions)
            replayed.read.save()
        return
    read = _running_read(assignment)
    if given is None and not assignment.flags.exists():
        raise InputError("Say what is wrong with the case before you skip it.")
    if given is None:
        clock.hear_from_reader(read, now, report)
    else:
        clock.hear_reading(read, now, report)
    clock.resume(read, now)
    read.answered_at = now
    read.save()
    read.answers.create(key=key, at=now, values=values)
    assignment.set_status(Status.ANSWERED)

    if assignment.reader.study.protocol.is_sequential and assignment.arm == UNASSISTED:
        # The images stay on show, so the second step begins at this very moment.
        reveal = assignment.reader.assignments.get(case=assignment.case_id, arm=ASSISTED)
        if values:
            _start(reveal, now)
        else:
            reveal.set_status(Status.CANCELLED)


@transaction.atomic
def correct(assignment: Assignment, given: Mapping[str, Any], key: str) -> None:
    """Add a revision to a mis-keyed answer. The first answer and its time stay as they are."""
    values = checked(assignment, given)
    now = _take_turn(assignment)
    if _stored(assignment, key, values):
        return
    _refuse_if_closed(assignment.reader)
    own = Read.objects.filter(assignment__reader=assignment.reader, answered_at__isnull=False)
    read = own.order_by("pk").last()
    if not read or not read.answered_at or read.assignment_id != assignment.pk:
        raise OutOfTurnError("Only your latest answer can be corrected.")
    if now - read.answered_at > CORRECTION_WINDOW or assignment.status != Status.ANSWERED:
        raise OutOfTurnError("It is too late to correct that answer. Tell the coordinator.")
    # In a crossover's second session the AI was seen weeks ago, and a slip is only a slip.
    was_revealed = assignment.reader.study.protocol.is_sequential and has_seen_the_ai(assignment)
    if assignment.is_practice or was_revealed:
        raise OutOfTurnError("That answer is locked, because you have seen more of the case since.")
    revision = read.answers.count() + 1
    read.answers.create(revision=revision, key=key, at=now, values=values, reason="mis-keyed")


def has_seen_the_ai(assignment: Assignment) -> bool:
    """Whether an unassisted answer could no longer be unassisted."""
    assisted = Read.objects.filter(
        assignment__reader=assignment.reader_id,
        assignment__case=assignment.case_id,
        assignment__arm=ASSISTED,
    )
    return assignment.arm == UNASSISTED and assisted.exists()


@transaction.atomic
def flag(assignment: Assignment, text: str) -> None:
    _take_turn(assignment)
    _running_read(assignment)
    assignment.flags.get_or_create(text=text)


def _stored(assignment: Assignment, key: str, values: Mapping[str, Any]) -> Answer | None:
    if assignment.status == Status.WAITING:
        return None
    return next((each for each in _answers(assignment.pk, key) if each.values == values), None)


@compiled
def _answers(assignment_id: UUID, key: str) -> QuerySet[Answer]:
    return Answer.objects.filter(read__assignment=assignment_id, key=key).select_related("read")


def _take_turn(assignment: Assignment) -> datetime:
    """Queue behind this reader's other requests, deviations and the lock, then read the clock."""
    (reader,) = _lock_reader(assignment.reader_id)
    ((status, state),) = _status_and_state(assignment.pk)
    reader.study = assignment.reader.study
    assignment.reader, assignment.status, reader.study.state = reader, status, state
    return timezone.now()


@compiled
def _lock_reader(reader_id: int) -> QuerySet[Membership]:
    return Membership.objects.select_for_update(no_key=True).filter(pk=reader_id)


@compiled
def _status_and_state(assignment_id: UUID) -> QuerySet[Assignment, tuple[int, str]]:
    return Assignment.objects.filter(pk=assignment_id).values_list("status", "reader__study__state")


def _refuse_if_closed(reader: Membership) -> None:
    if reader.study.state != Study.State.OPEN:
        raise OutOfTurnError("The study’s data have been locked.")
    if reader.is_withdrawn:
        raise OutOfTurnError("You have been withdrawn from this study.")


def _running_read(assignment: Assignment) -> Read:
    _refuse_if_closed(assignment.reader)
    if assignment.status == Status.ANSWERED:
        raise OutOfTurnError("This case already has an answer, which was kept.")
    if assignment.status == Status.CANCELLED:
        raise OutOfTurnError("This case has been taken out of the study.")
    if assignment.status != Status.OPEN:
        raise OutOfTurnError("This case has not been opened.")
    (read,) = _latest_read(assignment.pk)
    read.assignment = assignment
    return read


@compiled
def _latest_read(assignment_id: UUID) -> QuerySet[Read]:
    return Read.objects.filter(assignment=assignment_id).order_by("-attempt")[:1]
