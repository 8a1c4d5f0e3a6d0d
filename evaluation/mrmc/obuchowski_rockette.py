"""The Obuchowski-Rockette model, with the degrees of freedom of Hillis (Stat Med 2007)."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from evaluation.mrmc.merit import Floats

INFERENCES = {
    "rrrc": "readers and cases random",
    "frrc": "readers fixed, cases random",
    "rrfc": "readers random, cases fixed",
}


@dataclass(frozen=True)
class Covariances:
    """Mean error covariances of the figures of merit."""

    var: float
    cov1: float
    """Same reader, different arms."""
    cov2: float
    """Different readers, same arm."""
    cov3: float
    """Different readers, different arms."""

    @classmethod
    def from_jackknife(cls, shifts: Floats) -> Self:
        """Squared sums over arms and readers give each mean without the covariance matrix."""
        arms, readers, cases = shifts.shape

        def squares(values: Floats) -> float:
            return float(np.square(values).sum()) * (cases - 1) / cases

        def per_pair(total: float, partners: int) -> float:
            return total / (arms * readers * partners) if partners else 0.0

        own = squares(shifts)
        same_reader = squares(shifts.sum(axis=0)) - own
        same_arm = squares(shifts.sum(axis=1)) - own
        neither = squares(shifts.sum(axis=(0, 1))) - own - same_reader - same_arm
        return cls(
            var=per_pair(own, 1),
            cov1=per_pair(same_reader, arms - 1),
            cov2=per_pair(same_arm, readers - 1),
            cov3=per_pair(neither, (arms - 1) * (readers - 1)),
        )


def difference_error(values: Floats, cov: Covariances, inference: str) -> tuple[float, float]:
    """Variance and degrees of freedom of a difference between arms, pooled over all arms."""
    arms, readers = values.shape
    if inference == "frrc":
        return 2 * (cov.var - cov.cov1 + (readers - 1) * (cov.cov2 - cov.cov3)) / readers, math.inf
    interaction = values - values.mean(axis=0) - values.mean(axis=1, keepdims=True) + values.mean()
    df = (arms - 1) * (readers - 1)
    shared = cov.cov2 - cov.cov3 if inference == "rrrc" else 0
    variance, df_hillis = _hillis(float(np.square(interaction).sum()) / df, df, readers, shared)
    return 2 * variance, df_hillis


def mean_error(values: Floats, cov: Covariances, inference: str) -> tuple[float, float]:
    """Variance and degrees of freedom of one arm's reader average, from that arm alone."""
    readers = len(values)
    if inference == "frrc":
        return (cov.var + (readers - 1) * cov.cov2) / readers, math.inf
    shared = cov.cov2 if inference == "rrrc" else 0
    return _hillis(float(values.var(ddof=1)), readers - 1, readers, shared)


def _hillis(mean_square: float, df: int, readers: int, shared: float) -> tuple[float, float]:
    denominator = mean_square + readers * max(shared, 0)
    return denominator / readers, df * (denominator / mean_square) ** 2 if mean_square else math.inf
