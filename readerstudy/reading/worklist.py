"""What a reader may see now: the current case and the next, outside any washout."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import Count, Max, QuerySet

from readerstudy.compiled import compiled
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
    done: Counter[bool] = Counter()
    total: Counter[bool] = Counter()
    for session, arm, status, count in _tally(reader.pk):
        if arm == ASSISTED or not reader.study.protocol.is_sequential:
            total[session == PRACTICE_SESSION] += count
            done[session == PRACTICE_SESSION] += count * (status == Status.ANSWERED)
    return Worklist(
        **vars(turn(reader, now)),
        done=done[False],
        total=total[False],
        practice_done=done[True],
        practice_total=total[True],
    )


@compiled
def _tally(reader_id: int) -> QuerySet[Assignment, tuple[int, str, int, int]]:
    kept = Assignment.objects.filter(reader=reader_id).exclude(status=Status.CANCELLED)
    return kept.order_by().values_list("session", "arm", "status").annotate(count=Count("*"))


def turn(reader: Membership, now: datetime) -> Turn:
    """Without the counts, since every request for pixels asks this."""
    if reader.study.state != Study.State.OPEN or reader.is_withdrawn:
        return Turn("closed")
    if not reader.consented_at:
        return Turn("joining")
    if not (pending := _pending(reader)):
        return Turn("finished")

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


def _pending(reader: Membership) -> list[Assignment]:
    """Every reopened assignment, and the first few of the rest."""
    pending = _first_unanswered(reader.pk)
    if any(each.status == Status.REOPENED for each in pending):
        reopened = reader.assignments.filter(status=Status.REOPENED).count()
        pending = list(_unanswered(reader.pk)[: _MOST_UPCOMING + reopened])
    for each in pending:
        each.reader = reader
    return pending


def _unanswered(reader_id: int) -> QuerySet[Assignment]:
    unanswered = Assignment.objects.filter(reader=reader_id, status__lt=Status.ANSWERED)
    return unanswered.order_by("status", "session", "position")


@compiled
def _first_unanswered(reader_id: int) -> QuerySet[Assignment]:
    return _unanswered(reader_id)[:_MOST_UPCOMING]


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
    unlocks: dict[Assignment, datetime] = {}
    for case, session, seen_at in _contacts(reader.pk, *(each.case_id for each in pending)):
        at = seen_at + timedelta(days=protocol.washout_days)
        for each in pending:
            is_repeat = each.case_id == case and each.session != session
            if is_repeat and each.status != Status.OPEN and at > unlocks.get(each, now):
                unlocks[each] = at
    return unlocks


@compiled
def _contacts(reader_id: int, *case_ids: int) -> QuerySet[Read, tuple[int, int, datetime]]:
    reads = Read.objects.filter(assignment__reader=reader_id, assignment__case__id__in=case_ids)
    return reads.values_list("assignment__case", "assignment__session", "last_seen_at")
