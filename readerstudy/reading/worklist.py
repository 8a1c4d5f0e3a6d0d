"""What a reader may see now: the current assignment and the next, outside any washout."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Subquery

from readerstudy.reading.models import Read
from readerstudy.studies.models import Assignment, Membership, Study


@dataclass(frozen=True)
class Worklist:
    state: str
    """`reading`, `washout`, `finished` or `closed`."""
    done: int
    total: int
    upcoming: list[Assignment]
    unlocks_at: datetime | None = None
    started: bool = False
    """Whether the current assignment has been opened."""


def worklist(reader: Membership, now: datetime) -> Worklist:
    answered = Read.objects.filter(answered_at__isnull=False)
    same_case = answered.filter(assignment__reader=reader, assignment__case=OuterRef("case"))
    pending = list(
        reader.assignments.filter(~Exists(answered.filter(assignment=OuterRef("pk"))))
        .annotate(started=Exists(Read.objects.filter(assignment=OuterRef("pk"))))
        .annotate(
            case_seen_at=Subquery(same_case.order_by("-last_seen_at").values("last_seen_at")[:1])
        )
        .order_by("position")[:2]
    )
    total = reader.assignments.count()
    done = pending[0].position - 1 if pending else total
    if reader.study.state != Study.State.OPEN:
        return Worklist("closed", done, total, [])
    if not pending:
        return Worklist("finished", done, total, [])

    washout = timedelta(days=reader.study.protocol.washout_days)
    unlocks = [
        each.case_seen_at + washout if washout and each.case_seen_at else now for each in pending
    ]
    if unlocks[0] > now:
        return Worklist("washout", done, total, [], unlocks[0])
    # If the next is the current case again, its washout has not even begun.
    next_is_locked = unlocks[-1] > now or (washout and pending[-1].case_id == pending[0].case_id)
    upcoming: list[Assignment] = list(pending[:1] if next_is_locked else pending)
    return Worklist("reading", done, total, upcoming, started=pending[0].started)
