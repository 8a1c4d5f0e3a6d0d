"""Reading time: from open to answer, less pauses, by the server's clock."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from readerstudy.reading.models import Interruption, Read

HEARTBEAT_SECONDS = 5
IDLE_SECONDS = 120
_SILENCE_LIMIT = timedelta(seconds=4 * HEARTBEAT_SECONDS)


def hear_from_reader(read: Read, now: datetime, reported: Iterable[str] = ()) -> None:
    """Note a sign of life, and any interruption that the browser or the gap before it shows."""
    found = set(reported)
    if now < read.last_seen_at:
        found.add(Interruption.CLOCK)
    elif now - read.last_seen_at > _SILENCE_LIMIT and not read.paused_at:
        found.add(Interruption.CONNECTION)
    interrupt(read, now, found)
    read.last_seen_at = now


def hear_reading(read: Read, now: datetime, reported: Iterable[str]) -> None:
    """As above, for a sign that the images are on show. In a pause, that is another window."""
    hear_from_reader(read, now, [*reported, *([Interruption.PAUSED] if read.paused_at else [])])


def interrupt(read: Read, now: datetime, kinds: Iterable[str]) -> None:
    for kind in sorted(set(kinds) - set(read.interruptions)):
        read.interruptions.append(kind)
        read.events.create(kind=kind, at=now)


def pause(read: Read, now: datetime) -> None:
    if not read.paused_at:
        read.paused_at = now
        read.events.create(kind="pause", at=now)


def resume(read: Read, now: datetime) -> None:
    if read.paused_at:
        read.paused_seconds += (now - read.paused_at).total_seconds()
        read.paused_at = None
        read.events.create(kind="resume", at=now)
