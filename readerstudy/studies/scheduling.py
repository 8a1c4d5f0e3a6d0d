"""The reading schedule: a pure function of the cases, the readers' sites and the protocol."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from evaluation.seeding import shuffled
from readerstudy.studies.allocation import ListedCase, Placement, Seat, place_cases, seat_readers
from readerstudy.studies.protocol import ARMS, ASSISTED, UNASSISTED, Protocol

PRACTICE_SESSION = 0


@dataclass(frozen=True)
class Slot:
    case: int
    arm: str
    session: int


def build_schedule(
    cases: Sequence[ListedCase],
    sites: Sequence[str],
    protocol: Protocol,
    practice: Sequence[ListedCase] = (),
) -> list[list[Slot]]:
    """Return the slots of each reader, whose site is in `sites`, in reading order."""
    placements = place_cases(cases, protocol.blocks, protocol.seed)
    seats = seat_readers(sites, protocol.blocks, protocol.seed)
    schedule = []
    for reader, (seat, site) in enumerate(zip(seats, sites, strict=True)):
        own = {
            case: placement
            for case, placement in placements.items()
            if placement.block == seat.block and not is_barred(protocol, site, case.site)
        }
        slots = list(_practice(practice, protocol))
        for session in (1, 2) if protocol.design == "crossover" else (1,):
            slots += _session(own, reader, seat, session, protocol)
        schedule.append(slots)
    return schedule


def is_barred(protocol: Protocol, reader_site: str, case_site: str) -> bool:
    same_site = bool(reader_site) and reader_site.casefold() == case_site.casefold()
    return protocol.bar_own_site and same_site


def _arms(protocol: Protocol, is_assisted: bool) -> tuple[str, ...]:
    """The arms of one exposure to a case."""
    if protocol.is_sequential:
        return ARMS
    return (ASSISTED if is_assisted and protocol.has_ai_arm else UNASSISTED,)


def _practice(cases: Sequence[ListedCase], protocol: Protocol) -> Iterator[Slot]:
    order = shuffled(cases, protocol.seed, "practice", key=lambda case: case.number)
    for at, case in enumerate(order):
        yield from (
            Slot(case.number, arm, PRACTICE_SESSION) for arm in _arms(protocol, at % 2 == 0)
        )


def _session(
    cases: Mapping[ListedCase, Placement], reader: int, seat: Seat, session: int, protocol: Protocol
) -> Iterator[Slot]:
    is_second = session == 2
    assisted_half = seat.assisted_half ^ is_second if protocol.design == "crossover" else 1
    arms = {case: _arms(protocol, at.half == assisted_half) for case, at in cases.items()}
    whose = reader if protocol.order == "per_reader" else "everybody"
    order = shuffled(cases, protocol.seed, "order", whose, session, key=lambda case: case.number)
    if protocol.order == "fixed":
        order.sort(key=lambda case: (protocol.datasets.index(case.dataset), ASSISTED in arms[case]))
    elif protocol.arm_order == "blocks":
        starts_assisted = seat.starts_assisted != is_second
        order.sort(key=lambda case: (ASSISTED in arms[case]) != starts_assisted)
    return (Slot(case.number, arm, session) for case in order for arm in arms[case])
