"""What became of each assignment, from the database."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from readerstudy.reading.clock import reading_seconds
from readerstudy.reading.models import Answer, DisplayCheck, Read
from readerstudy.studies.models import Assignment, Study

_KEPT_AS_STORED = ("answered_at", "paused_seconds", "silent_seconds", "interruptions", "observed")


@dataclass
class Outcome:
    """The latest answer gives the values, and the first attempt gives the time."""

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


def stored_outcomes(study: Study) -> list[Outcome]:
    """Every assignment but practice, answered or not."""
    schedule = Assignment.objects.filter(reader__study=study, session__gt=0)
    rows = schedule.values_list("pk", "reader__pseudonym", "case", "arm", "session", "position")
    outcomes = {row[0]: Outcome(*row[1:]) for row in rows}
    checks = DisplayCheck.objects.filter(reader__study=study).in_bulk()
    for read in Read.objects.filter(assignment__in=schedule, attempt=1):
        outcome = outcomes[read.assignment_id]
        outcome.opened_at, outcome.display = read.opened_at, checks.get(read.display_check_id)
        if read.answered_at:
            outcome.seconds = reading_seconds(read.opened_at, read.answered_at, read.paused_seconds)
            vars(outcome).update({name: getattr(read, name) for name in _KEPT_AS_STORED})
    answers = Answer.objects.filter(read__assignment__in=schedule)
    in_order = answers.order_by("read__attempt", "revision")
    for assignment, values in in_order.values_list("read__assignment", "values"):
        outcomes[assignment].values = values
        outcomes[assignment].answers += 1
    return list(outcomes.values())
