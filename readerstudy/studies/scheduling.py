"""The reading schedule: a pure function of the cases, the number of readers and the protocol."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle

from evaluation.seeding import shuffled
from readerstudy.studies.protocol import ARMS, ASSISTED, UNASSISTED, Protocol


@dataclass(frozen=True)
class ListedCase:
    number: int
    stratum: int
    malignant: bool


@dataclass(frozen=True)
class Slot:
    case: int
    arm: str
    session: int


def build_schedule(
    cases: Sequence[ListedCase], readers: int, protocol: Protocol
) -> list[list[Slot]]:
    """Return each reader's slots in reading order."""
    first_half = _first_half(cases, protocol.seed)
    crossover = protocol.design == "crossover"
    groups = dict(zip(shuffled(range(readers), protocol.seed, "groups"), cycle((0, 1))))

    def session_of(reader: int, session: int) -> list[Slot]:
        # The halves swap arms between the sessions, and between the two groups of readers.
        swapped = crossover and (groups[reader] + session) % 2 == 0
        arms = {
            case: ASSISTED if (case.number in first_half) != swapped else UNASSISTED
            for case in cases
        }
        return [
            Slot(case.number, arms[case], session)
            for case in _order(arms, reader, session, protocol)
        ]

    sessions = (1, 2) if crossover else (1,)
    return [
        [slot for each in sessions for slot in session_of(reader, each)]
        for reader in range(readers)
    ]


def _first_half(cases: Sequence[ListedCase], seed: int) -> set[int]:
    """Split so that the halves differ by at most one in size, in each stratum and in cancers."""
    order = shuffled(cases, seed, "halves", key=lambda case: case.number)
    half: set[int] = set()
    unpaired = defaultdict(list)
    for stratum, malignant in sorted({(case.stratum, case.malignant) for case in cases}):
        cell = [case for case in order if (case.stratum, case.malignant) == (stratum, malignant)]
        half.update(case.number for case in cell[1::2])
        if len(cell) % 2:
            unpaired[stratum].append(cell[-1])
    # Deal the odd cases out in turn. Lined up so, neighbours share a stratum or a truth, and
    # therefore go to opposite halves.
    singles = [over[0] for over in unpaired.values() if len(over) == 1]
    doubles = [over for over in unpaired.values() if len(over) == 2]
    line = [
        *(case for case in singles if case.malignant),
        *(case for at, over in enumerate(doubles) for case in (over if at % 2 else over[::-1])),
        *(case for case in singles if not case.malignant),
    ]
    half.update(case.number for case in line[1::2])
    return half


def _order(
    arms: Mapping[ListedCase, str], reader: int, session: int, protocol: Protocol
) -> list[ListedCase]:
    fixed = protocol.order == "fixed"
    whose = "everybody" if fixed else reader
    order = shuffled(arms, protocol.seed, "order", whose, session, key=lambda case: case.number)
    if fixed:
        datasets = [stratum.dataset for stratum in protocol.strata]
        order.sort(
            key=lambda case: (datasets.index(datasets[case.stratum]), ARMS.index(arms[case]))
        )
    return order
