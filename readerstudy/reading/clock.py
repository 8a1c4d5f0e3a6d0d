"""Reading time: from open to answer, less pauses, by the server's clock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.conf import settings

from readerstudy.reading.models import Interruption, Read

HEARTBEAT_SECONDS = 5
OBSERVED = {
    "paint": "waiting for the images to be painted",
    "ai": "with the AI’s output visible",
    "hidden": "with the tab hidden",
    "idle": "idle, in spells past the limit",
}
_SILENCE_LIMIT = timedelta(seconds=4 * HEARTBEAT_SECONDS)


@dataclass(frozen=True)
class Report:
    """What the browser has noticed during a read so far."""

    interruptions: Sequence[str] = ()
    observed: Mapping[str, float] = field(default_factory=dict)


NOTHING = Report()


def hear_from_reader(read: Read, now: datetime, report: Report = NOTHING) -> None:
    """Note a sign of life, and any interruption that the browser or the gap before it shows."""
    found = list(report.interruptions)
    if now < read.last_seen_at:
        found.append(Interruption.CLOCK)
    elif not read.paused_at:
        restarted = read.last_seen_at < settings.STARTED_AT <= now
        if restarted or now - read.last_seen_at > _SILENCE_LIMIT:
            found.append(Interruption.RESTART if restarted else Interruption.CONNECTION)
            read.silent_seconds += (now - read.last_seen_at).total_seconds()
    interrupt(read, now, found)
    for name, seconds in report.observed.items():
        # Running totals, so that a late or repeated report changes nothing.
        read.observed[name] = max(read.observed.get(name, 0), round(seconds, 3))
    read.last_seen_at = now


def hear_reading(read: Read, now: datetime, report: Report) -> None:
    """As above, for a sign that the images are on show. In a pause, that is another window."""
    if read.paused_at:
        interrupt(read, now, [Interruption.PAUSED])
    hear_from_reader(read, now, report)


def interrupt(read: Read, now: datetime, kinds: Sequence[str]) -> None:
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


def reading_seconds(opened_at: datetime, until: datetime, paused_seconds: float) -> float:
    return round((until - opened_at).total_seconds() - paused_seconds, 3)
