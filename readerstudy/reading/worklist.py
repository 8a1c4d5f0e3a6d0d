"""What a reader may see now: the current case and the next, outside any washout."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import Count, Max, Q

from readerstudy.reading.models import Read
from readerstudy.studies.models import Assignment, Membership, Study
from readerstudy.studies.protocol import ASSISTED
from readerstudy.studies.scheduling import PRACTICE_SESSION

Status = Assignment.Status
_MOST_UPCOMING = 4  # Two cases, of two steps each.


@dataclass(frozen=True)
class Turn:
    state: str
    """`joining`, `reading`, `washout`, `finished` or `closed`."""
    upcoming: list[Assignment] = field(default_factory=list)
    unlocks_at: datetime | None = None
    all_unlock_at: datetime | None = None
    """In a washout: from when the rest can be read without another wait."""

    @property
    def started(self) -> bool:
        """Whether the current assignment has been opened."""
        return bool(self.upcoming) and self.upcoming[0].status == Status.OPEN


@dataclass(frozen=True, kw_only=True)
class Worklist(Turn):
    done: int
    total: int
    """Like `done`, in cases shown, so a sequential pair counts once. Practice is apart."""
    practice_done: int
    practice_total: int


def exposure(assignment: Assignment) -> tuple[int, int]:
    """One showing of a case. The two steps of a sequential read share it."""
    return assignment.case_id, assignment.session


def worklist(reader: Membership, now: datetime) -> Worklist:
    counted = Q(arm=ASSISTED) if reader.study.protocol.is_sequential else Q()
    practice, answered = Q(session=PRACTICE_SESSION), Q(status=Status.ANSWERED)
    counts = reader.assignments.exclude(status=Status.CANCELLED).aggregate(
        done=Count("pk", filter=counted & ~practice & answered),
        total=Count("pk", filter=counted & ~practice),
        practice_done=Count("pk", filter=counted & practice & answered),
        practice_total=Count("pk", filter=counted & practice),
    )
    return Worklist(**vars(turn(reader, now)), **counts)


def turn(reader: Membership, now: datetime) -> Turn:
    """Without the counts, since every request for pixels asks this."""
    if reader.study.state != Study.State.OPEN or reader.is_withdrawn:
        return Turn("closed")
    if not reader.consented_at:
        return Turn("joining")
    unanswered = reader.assignments.filter(status__lt=Status.ANSWERED)
    in_order = unanswered.order_by("status", "session", "position")
    if not (pending := list(in_order[:_MOST_UPCOMING])):
        return Turn("finished")
    if any(each.status == Status.REOPENED for each in pending):
        reopened = unanswered.filter(status=Status.REOPENED).count()
        pending = list(in_order[: _MOST_UPCOMING + reopened])

    unlocks = _unlock_times(reader, pending, now)
    # A reopened read that must wait does not hold up the rest.
    pending.sort(key=lambda each: each.status == Status.REOPENED and each in unlocks)
    if pending[0] in unlocks:
        waiting = [each for each in pending if each.status == Status.REOPENED] + pending[:1]
        first = min(unlocks[each] for each in waiting)
        last = max(first, washout_end(reader) or first)
        return Turn("washout", unlocks_at=first, all_unlock_at=last)
    upcoming: list[Assignment] = []
    for each in pending:
        # Never into the next session, whose cases' washout may not even have begun.
        shown = {exposure(assignment) for assignment in (*upcoming, each)}
        if each in unlocks or each.session != pending[0].session or len(shown) > 2:
            break
        upcoming.append(each)
    return Turn("reading", upcoming)


def washout_end(reader: Membership) -> datetime | None:
    """When the last of the second session's cases unlocks, once the first has been read."""
    waiting = reader.assignments.filter(session=2, status=Status.WAITING).values("case")
    earlier = Read.objects.filter(
        assignment__reader=reader, assignment__session=1, assignment__case__in=waiting
    )
    seen_at = earlier.aggregate(latest=Max("last_seen_at"))["latest"]
    return seen_at and seen_at + timedelta(days=reader.study.protocol.washout_days)


def _unlock_times(
    reader: Membership, pending: Sequence[Assignment], now: datetime
) -> dict[Assignment, datetime]:
    """For those still locked: a washout after the last contact with the case in another session."""
    protocol = reader.study.protocol
    if protocol.design != "crossover" or not protocol.washout_days:
        return {}
    contacts = Read.objects.filter(
        assignment__reader=reader, assignment__case__in=[each.case_id for each in pending]
    ).values_list("assignment__case", "assignment__session", "last_seen_at")
    unlocks: dict[Assignment, datetime] = {}
    for case, session, seen_at in contacts:
        at = seen_at + timedelta(days=protocol.washout_days)
        for each in pending:
            is_repeat = each.case_id == case and each.session != session
            if is_repeat and each.status != Status.OPEN and at > unlocks.get(each, now):
                unlocks[each] = at
    return unlocks
