"""Means and empirical ROC statistics, with their jackknife in closed form."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evaluation.mrmc.reads import Flags, Floats, Indices
from evaluation.mrmc.tally import Tally


@dataclass(frozen=True)
class Merit:
    values: Floats
    """By arm and reader; NaN where the reader has no cases to measure it on."""
    shifts: Floats
    """By arm, reader and case: how the value moves when that case is left out."""
    fewest_cases: Indices
    """By arm and reader: the size of the smallest class that the value rests on."""

    @classmethod
    def of_tally(cls, tally: Tally, value: Floats, *without_one: Floats) -> Self:
        """From the value, and the values without a healthy and a diseased case of each rank."""
        shifts = tally.by_case(*(each - value for each in without_one))
        return cls(value[..., 0], shifts, np.minimum(*tally.sizes)[..., 0].astype(int))

    def usable(self, *, in_every_arm: bool = True) -> Flags:
        """By arm and reader: whose jackknife exists, so that one dropout cannot void the rest.

        If nobody's does, who at least has a value.
        """
        fewest = self.fewest_cases
        if in_every_arm:
            fewest = np.broadcast_to(fewest.min(axis=0), fewest.shape)
        return fewest > (1 if fewest.max(axis=1).min() > 1 else 0)


def mean(scores: Floats) -> Merit:
    present = ~np.isnan(scores)
    count = present.sum(axis=-1, keepdims=True)
    value = ratio(np.nansum(scores, axis=-1, keepdims=True), count)
    shifts = np.where(present, ratio(value - scores, count - 1), 0)
    return Merit(value[..., 0], shifts, count[..., 0])


def auc(ratings: Floats, truth: Flags) -> Merit:
    """Empirical AUC, with ties as half."""
    return tallied_auc(Tally.of(ratings, truth))


def tallied_auc(tally: Tally) -> Merit:
    """Leaving a case out removes its pairs with the other class, and the ones that it won."""
    healthy, diseased = tally.sizes
    healthy_wins, diseased_wins = tally.wins
    total = np.vecdot(tally.diseased, diseased_wins)[..., None]
    return Merit.of_tally(
        tally,
        ratio(total, healthy * diseased),
        ratio(total - healthy_wins, (healthy - 1) * diseased),
        ratio(total - diseased_wins, healthy * (diseased - 1)),
    )


def partial_auc(tally: Tally, specificity: float) -> Merit:
    """The raw area under the empirical curve, from this specificity up to 1."""

    def area(above: Floats, tied: Floats, healthy: Floats) -> Floats:
        beyond = np.maximum((1 - specificity) * healthy - above, 0)
        rising = np.minimum(beyond, tied)
        return ratio(rising**2 / (2 * np.maximum(tied, 1)) + beyond - rising, healthy)

    return _mean_over_diseased(tally, area)


def sensitivity_at(tally: Tally, specificity: float) -> Merit:
    """The height of the empirical curve; where it is vertical, the top."""

    def height(above: Floats, tied: Floats, healthy: Floats) -> Floats:
        # Rounded, since 1 − 0.8 falls just short of the step at 0.2.
        beyond = ((1 - specificity) * healthy).round(8) - above
        share = np.where(tied > 0, (beyond / np.maximum(tied, 1)).clip(0, 1), beyond >= 0)
        return np.where(healthy > 0, share, np.nan)

    return _mean_over_diseased(tally, height)


def _mean_over_diseased(tally: Tally, credit: Callable[[Floats, Floats, Floats], Floats]) -> Merit:
    """The empirical curve is the mean of one ramp for each diseased case.

    `credit` measures a ramp, given the healthy cases above it, tied with it and in all. Leaving a
    healthy case out changes ramps in one of three ways, by whether it is below, tied or above.
    """
    healthy, diseased = tally.sizes
    tied = tally.healthy
    above = healthy - tied.cumsum(axis=-1)
    earned = credit(above, tied, healthy)
    total = np.vecdot(tally.diseased, earned)[..., None]

    if_below, if_tied, if_above = (
        tally.diseased * credit(higher, equal, healthy - 1)
        for higher, equal in ((above, tied), (above, np.maximum(tied - 1, 0)), (above - 1, tied))
    )
    higher_ramps = if_below.sum(axis=-1, keepdims=True) - if_below.cumsum(axis=-1)
    lower_ramps = if_above.cumsum(axis=-1) - if_above
    return Merit.of_tally(
        tally,
        ratio(total, diseased),
        ratio(higher_ramps + if_tied + lower_ramps, diseased),
        ratio(total - earned, diseased - 1),
    )


def ratio(numerator: NDArray, count: NDArray) -> Floats:
    return numerator / np.where(count > 0, count, np.nan)
