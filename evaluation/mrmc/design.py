"""The design of a study, recognised from who read what in which arm."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evaluation.mrmc.reads import Flags

CROSSED = "fully crossed"

# Readers who share this much of their cases form one block, and the rest is missing reads.
_SAME_BLOCK = 0.8


@dataclass(frozen=True)
class Design:
    name: str
    cases_in_arm: bool = False
    cases_in_reader: bool = False
    readers_in_arm: bool = False

    @classmethod
    def of(cls, present: Flags) -> Self:
        """`present` is indexed by arm, reader and case."""
        if present.all() or not present.any():
            return cls(CROSSED)
        present = present[:, present.any(axis=(0, 2))][..., present.any(axis=(0, 1))]
        arms, readers, _ = present.shape
        nesting = {
            "cases nested in arm": arms > 1 and _once(present.max(axis=1)),
            "cases nested in reader": readers > 1 and _once(present.max(axis=0)),
            "readers nested in arm": arms > 1 and _once(present.max(axis=2)),
        }
        name = " and ".join(words for words, holds in nesting.items() if holds)
        return cls(name or _unnested(present), *nesting.values())


def _once(member: Flags) -> bool:
    return bool(member.sum(axis=0).max() == 1)


def _unnested(present: Flags) -> str:
    if present.all():
        return CROSSED
    arms, readers, cases = present.shape
    took_arm = present.any(axis=2)
    blocks, has_gaps = _blocks(present[took_arm])
    read = present.max(axis=0)
    if blocks == 1:
        return "crossed, with missing reads"
    if arms > 1 and _once(present) and read.mean() > _SAME_BLOCK:
        name = "each reader reads a case in one arm"
    elif present.any(axis=1).sum() < _SAME_BLOCK * arms * cases and _blocks(read)[0] == 1:
        name = "partly paired"
    elif 1 < _blocks(read)[0] <= readers / 2:
        name = "split-plot"
    else:
        return "incomplete"
    return name + (", with missing reads" if has_gaps or not took_arm.all() else "")


def _blocks(case_sets: Flags) -> tuple[int, bool]:
    """How many groups read much the same cases, and whether anyone missed some of the group's."""
    rest = np.packbits(case_sets[np.argsort(-case_sets.sum(axis=1), stable=True)], axis=1)
    blocks, has_gaps = 0, False
    while len(rest):
        common = np.bitwise_count(rest & rest[0]).sum(axis=1)
        sizes = np.bitwise_count(rest).sum(axis=1)
        alike = common >= _SAME_BLOCK * sizes
        has_gaps |= bool((common[alike] < sizes[0]).any())
        blocks, rest = blocks + 1, rest[~alike]
    return blocks, has_gaps
