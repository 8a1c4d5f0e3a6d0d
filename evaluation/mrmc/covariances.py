"""How the sampling of cases makes the readers' figures of merit covary."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from evaluation.mrmc.design import Design
from evaluation.mrmc.merit import ratio
from evaluation.mrmc.reads import Flags, Floats, Reads


@dataclass(frozen=True)
class Covariances:
    """Sums over readers, which is all that the model needs of the whole matrix.

    Any leading axes run over simulated studies.
    """

    within_reader: Floats
    """By arm, arm and reader."""
    all_readers: Floats
    """By arm and arm, summed over every pair of readers."""
    used: Flags
    """By arm and reader. The others' entries are zero."""

    @classmethod
    def from_deviations(cls, deviations: Floats, used: Flags, factor: float = 1) -> Self:
        """For covariances that are sums of products over cases, the last axis."""
        if not used.all():
            deviations = np.where(used[..., None], deviations, 0)
        totals = deviations.sum(axis=-2)
        return cls(
            factor * np.vecdot(deviations[..., :, None, :, :], deviations[..., None, :, :, :]),
            factor * np.vecdot(totals[..., :, None, :], totals[..., None, :, :]),
            used,
        )

    @classmethod
    def jackknife(cls, shifts: Floats, used: Flags) -> Self:
        cases = shifts.shape[-1]
        centred = shifts - shifts.mean(axis=-1, keepdims=True)
        return cls.from_deviations(centred, used, (cases - 1) / cases)

    @classmethod
    def delong(cls, shifts: Floats, used: Flags, reads: Reads) -> Self:
        """The AUC's jackknife with each class's own factor (DeLong et al., Biometrics 1988)."""
        healthy, diseased = (
            (reads.present & (reads.truth == kind)).sum(axis=-1, keepdims=True)
            for kind in (False, True)
        )
        size = np.where(reads.truth, diseased, healthy)
        return cls.from_deviations(shifts * np.sqrt(ratio(size - 1, size)), used)

    @classmethod
    def from_matrix(cls, matrix: Floats, used: Flags) -> Self:
        """`matrix` is indexed by arm, reader, arm and reader."""
        matrix = np.where(np.logical_and.outer(used, used), matrix, 0)
        return cls(np.einsum("arbr->abr", matrix), matrix.sum(axis=(1, 3)), used)

    def under(self, design: Design) -> Self:
        """Values from separate cases are independent."""
        within, overall = self.within_reader, self.all_readers
        if design.cases_in_reader:
            overall = within.sum(axis=-1)
        if design.cases_in_arm:
            same_arm = np.eye(len(self.used), dtype=bool)
            within, overall = (
                np.where(same_arm[..., None], within, 0),
                np.where(same_arm, overall, 0),
            )
        return replace(self, within_reader=within, all_readers=overall)

    def of_arm(self, arm: int) -> Self:
        one = slice(arm, arm + 1)
        return type(self)(
            self.within_reader[..., one, one, :], self.all_readers[..., one, one], self.used[one]
        )

    @cached_property
    def averages(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Var; Cov1, between arms; Cov2, between readers; and Cov3, between both."""
        used = self.used.astype(float)
        sums = _by_kind(self.within_reader.sum(axis=-1), self.all_readers)
        pairs = _by_kind(used @ used.T, np.outer(used.sum(axis=1), used.sum(axis=1)))
        var, cov1, cov2, cov3 = (
            total / count if count else np.zeros_like(total)
            for total, count in zip(sums, pairs, strict=True)
        )
        return var, cov1, cov2, cov3


def _by_kind(same_reader: Floats, any_readers: Floats) -> list[Floats]:
    same_arm = np.eye(same_reader.shape[-1], dtype=bool)
    return [
        block[..., arms].sum(axis=-1)
        for block in (same_reader, any_readers - same_reader)
        for arms in (same_arm, ~same_arm)
    ]
