"""Figures of merit for every arm and reader, with their jackknife in closed form."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from evaluation.errors import InputError
from evaluation.mrmc.reads import Reads

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class FigureOfMerit:
    label: str
    column: Literal["rating", "seconds"] = "rating"

    @property
    def is_proportion(self) -> bool:
        return self.column == "rating"


FIGURES_OF_MERIT = {
    "auc": FigureOfMerit("AUC"),
    "accuracy": FigureOfMerit("Accuracy"),
    "sensitivity": FigureOfMerit("Sensitivity"),
    "specificity": FigureOfMerit("Specificity"),
    "time": FigureOfMerit("Reading time (s)", column="seconds"),
}


@dataclass(frozen=True)
class Merit:
    values: Floats
    """By arm and reader; NaN where the reader has no cases to measure it on."""
    shifts: Floats
    """By arm, reader and case: how the value moves when that case is left out."""
    fewest_cases: NDArray[np.intp]
    """By arm and reader: the size of the smallest class that the value rests on."""

    @property
    def usable_readers(self) -> NDArray[np.bool_]:
        """Those whose jackknife exists in every arm, so that one dropout cannot void the rest.

        If there are none, those who at least have a value in every arm.
        """
        fewest = self.fewest_cases.min(axis=0)
        return fewest > (1 if fewest.max() > 1 else 0)


def measure(reads: Reads, fom: str, threshold: float | None) -> Merit:
    if fom == "auc":
        return auc(reads.values, reads.truth)
    if fom == "time":
        seconds = reads.without_interrupted().values
        if (seconds < 0).any():
            raise InputError("A reading time is negative.")
        return mean(seconds)
    if threshold is None:
        raise InputError(f"{FIGURES_OF_MERIT[fom].label} needs a threshold for a positive read.")
    if fom != "accuracy":
        reads = reads.of_cases(reads.truth == (fom == "sensitivity"))
    correct = (reads.values >= threshold) == reads.truth
    return mean(np.where(reads.present, correct, np.nan))


def mean(scores: Floats) -> Merit:
    present = ~np.isnan(scores)
    count = present.sum(axis=-1, keepdims=True)
    value = _ratio(np.nansum(scores, axis=-1, keepdims=True), count)
    shifts = np.where(present, _ratio(value - scores, count - 1), 0)
    return Merit(value[..., 0], shifts, count[..., 0])


def auc(ratings: Floats, truth: NDArray[np.bool_]) -> Merit:
    """Empirical AUC, with ties as half.

    A case's placement is the share of the other class that it is ordered correctly against.
    The AUC is the mean placement in either class, so leaving a case out shifts it as it would
    shift that mean (DeLong et al., Biometrics 1988).
    """
    order = ratings.argsort(axis=-1)
    ranked = np.take_along_axis(ratings, order, axis=-1)
    present = ~np.isnan(ranked)
    diseased, healthy = truth[order] & present, ~truth[order] & present
    n_diseased = diseased.sum(axis=-1, keepdims=True)
    n_healthy = healthy.sum(axis=-1, keepdims=True)

    new_rating = np.ones(ranked.shape, dtype=bool)
    new_rating[..., 1:] = ranked[..., 1:] != ranked[..., :-1]
    above_healthy = _ratio(_count_below(healthy, new_rating), n_healthy)
    below_diseased = 1 - _ratio(_count_below(diseased, new_rating), n_diseased)

    value = _ratio((above_healthy * diseased).sum(axis=-1, keepdims=True), n_diseased)
    ranked_shifts = np.where(
        diseased,
        _ratio(value - above_healthy, n_diseased - 1),
        _ratio(value - below_diseased, n_healthy - 1),
    )
    shifts = np.empty_like(ratings)
    np.put_along_axis(shifts, order, np.where(present, ranked_shifts, 0), axis=-1)
    return Merit(value[..., 0], shifts, np.minimum(n_diseased, n_healthy)[..., 0])


def _count_below(member: NDArray[np.bool_], new_rating: NDArray[np.bool_]) -> Floats:
    """For each position of sorted ratings, the members rated lower plus half of those tied."""
    starts = np.flatnonzero(new_rating)
    tied = np.add.reduceat(member.ravel(), starts, dtype=float)
    below = (member.cumsum(axis=-1, dtype=np.int32) - member).ravel()[starts]
    return np.repeat(below + tied / 2, np.diff(starts, append=member.size)).reshape(member.shape)


def _ratio(numerator: Floats, count: NDArray) -> Floats:
    return numerator / np.where(count > 0, count, np.nan)
