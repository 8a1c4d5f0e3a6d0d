"""What became of each assignment, from the database."""

from dataclasses import dataclass, field
from datetime import datetime
from sys import intern
from typing import Any
from uuid import UUID

from readerstudy.reading.clock import reading_seconds
from readerstudy.reading.models import Answer, ClockEvent, DisplayCheck, Flag, Read
from readerstudy.studies.models import Assignment, Study

_KEPT_AS_STORED = ("answered_at", "paused_seconds", "silent_seconds", "interruptions", "observed")


@dataclass(slots=True)
class Outcome:
    """The latest answer gives the values, and the first attempt with one gives the time."""

    reader: str
    case_id: int
    arm: str
    session: int
    position: int
    values: dict[str, Any] = field(default_factory=dict)
    answers: int = 0
    """More than one if it was corrected or reopened."""
    opened_at: datetime | None = None
    answered_at: datetime | None = None
    seconds: float | None = None
    paused_seconds: float | None = None
    silent_seconds: float | None = None
    interruptions: list[str] = field(default_factory=list)
    observed: dict[str, float] = field(default_factory=dict)
    display: DisplayCheck | None = None
    flags: list[str] = field(default_factory=list)
    events: list[tuple[str, datetime]] = field(default_factory=list)


def stored_outcomes(study: Study) -> list[Outcome]:
    """Every assignment but practice, answered or not."""
    schedule = Assignment.objects.filter(reader__study=study, session__gt=0)
    rows = schedule.values_list("pk", "reader__pseudonym", "case", "arm", "session", "position")
    # Streamed, with shared names, since a large study has some 100,000 rows in each table.
    outcomes = {
        key: Outcome(intern(reader), case, intern(arm), session, position)
        for key, reader, case, arm, session, position in rows.iterator()
    }
    timed: dict[UUID, int] = {}
    answers = Answer.objects.filter(read__assignment__in=schedule).exclude(values={})
    in_order = answers.order_by("read__attempt", "revision")
    given = in_order.values_list("read__assignment", "read", "values")
    for assignment, read_id, values in given.iterator():
        outcomes[assignment].values = values
        outcomes[assignment].answers += 1
        timed.setdefault(assignment, read_id)
    checks = DisplayCheck.objects.filter(reader__study=study).in_bulk()
    for read in Read.objects.filter(assignment__in=schedule).iterator():
        outcome = outcomes[read.assignment_id]
        if timed.get(read.assignment_id, read.pk) != read.pk:
            continue
        outcome.opened_at, outcome.display = read.opened_at, checks.get(read.display_check_id)
        if read.answered_at and outcome.values:
            outcome.seconds = reading_seconds(read.opened_at, read.answered_at, read.paused_seconds)
            for name in _KEPT_AS_STORED:
                setattr(outcome, name, getattr(read, name))
            # They had already looked at the case, before skipping it.
            outcome.interruptions += ["skipped"] * (read.attempt > 1)
    for flag in Flag.objects.filter(assignment__in=schedule).order_by("pk"):
        outcomes[flag.assignment_id].flags.append(flag.text)
    events = ClockEvent.objects.filter(read__assignment__in=schedule).order_by("pk")
    for assignment, kind, at in events.values_list("read__assignment", "kind", "at"):
        outcomes[assignment].events.append((kind, at))
    return list(outcomes.values())
