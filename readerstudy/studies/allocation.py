"""Dealing cases and readers into balanced blocks and halves: pure functions of a seed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from evaluation.seeding import shuffled


@dataclass(frozen=True)
class ListedCase:
    number: int
    stratum: int
    malignant: bool
    dataset: str = ""
    site: str = ""


@dataclass(frozen=True)
class Placement:
    block: int
    half: int


@dataclass(frozen=True)
class Seat:
    """A reader's place in the design."""

    block: int
    assisted_half: int
    """Which half of the block's cases has AI in the first session."""
    starts_assisted: bool


def place_cases(cases: Sequence[ListedCase], blocks: int, seed: int) -> dict[ListedCase, Placement]:
    order = shuffled(cases, seed, "halves", key=lambda case: case.number)
    order.sort(key=lambda case: (case.malignant, case.stratum, case.site))
    placements: dict[ListedCase, Placement] = {}
    for block in range(blocks):
        own = order[block::blocks]
        second = _one_half(own)
        placements |= {case: Placement(block, int(case in second)) for case in own}
    return placements


def _one_half(order: Sequence[ListedCase]) -> set[ListedCase]:
    """Split so that the halves differ by at most one in size, in each stratum and in cancers."""
    cells = defaultdict(list)
    for case in order:
        cells[case.stratum, case.malignant].append(case)
    half: set[ListedCase] = set()
    unpaired = defaultdict(list)
    for (stratum, _), cell in sorted(cells.items()):
        half.update(cell[1::2])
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
    half.update(line[1::2])
    return half


def seat_readers(sites: Sequence[str], blocks: int, seed: int) -> list[Seat]:
    """Deal each site's readers out in turn, so that no block or sequence belongs to one site."""
    order = shuffled(range(len(sites)), seed, "groups")
    order.sort(key=lambda reader: sites[reader].casefold())
    seats = {}
    for dealt, reader in enumerate(order):
        turn, block = divmod(dealt, blocks)
        # Every two turns balance each factor, and every four cross them.
        seats[reader] = Seat(block, turn % 2, starts_assisted=turn % 4 in (1, 2))
    return [seats[reader] for reader in range(len(sites))]
