"""Drawing a stratified case list: a pure function of candidates, strata and a seed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from evaluation.errors import InputError
from evaluation.seeding import shuffled
from readerstudy.studies.protocol import Stratum


@dataclass(frozen=True)
class Candidate:
    key: str
    """From its pixels, so that a seed draws the same cases on any install."""
    person: int
    attributes: Mapping[str, str]


C = TypeVar("C", bound=Candidate)


def draw(
    candidates: Sequence[C], strata: Sequence[Stratum], counts: Sequence[int], seed: int
) -> list[list[C]]:
    """Return each stratum's cases in random order, with no person in the list twice.

    A person may fit several strata, one breast in each. When a stratum runs out of free people
    it takes one from a stratum that can spare them, so the draw fails only if no list exists.
    """
    order = shuffled(candidates, seed, "cases", key=lambda candidate: candidate.key)
    pools = [_pool(order, stratum, seed) for stratum in strata]
    untried = [iter(pool) for pool in pools]
    placed: dict[int, int] = {}
    shortfalls = []
    for at in sorted(range(len(strata)), key=lambda at: len(pools[at]) / max(counts[at], 1)):
        wanted, found = counts[at], 0
        while found < wanted and _place_one(at, pools, untried, placed, {at}):
            found += 1
        if found < wanted:
            shortfalls.append(f"“{strata[at]}” is {wanted - found} short of {wanted}")
    if shortfalls:
        raise InputError(
            f"There are too few eligible patients, counting any reserves and practice cases: "
            f"{'; '.join(shortfalls)}."
        )
    return [
        [candidate for person, candidate in pool.items() if placed.get(person) == at]
        for at, pool in enumerate(pools)
    ]


def _pool(order: Sequence[C], stratum: Stratum, seed: int) -> dict[int, C]:
    """One case per person, reshuffled so that having more exams does not improve one's chances."""
    own = {each.person: each for each in order if stratum.admits(each.attributes)}
    return {
        each.person: each for each in shuffled(own.values(), seed, "people", key=lambda c: c.key)
    }


def _place_one(
    at: int,
    pools: Sequence[Mapping[int, Candidate]],
    untried: Sequence[Iterator[int]],
    placed: dict[int, int],
    asked: set[int],
) -> bool:
    for person in untried[at]:
        if person not in placed:
            placed[person] = at
            return True
    for person in pools[at]:
        other = placed[person]
        if other not in asked:
            asked.add(other)
            placed[person] = at
            if _place_one(other, pools, untried, placed, asked):
                return True
            placed[person] = other
    return False
