"""Ratings counted by truth and rank.

A rank statistic depends only on these counts, so leaving out any case of one class and rank moves
it equally. Its whole jackknife is therefore one small table.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evaluation.mrmc.reads import Flags, Floats, Indices

HEALTHY, DISEASED, UNREAD = range(3)


@dataclass(frozen=True)
class Tally:
    healthy: Floats
    """The count at each rank, lowest first, for every set of ratings."""
    diseased: Floats
    slots: Indices
    """Where each read falls among all sets, classes and ranks."""

    @classmethod
    def of(cls, ratings: Floats, truth: Flags, weights: Floats | None = None) -> Self:
        """The last axis of `ratings` runs over cases, with NaN for those not read."""
        classes = np.where(np.isnan(ratings), UNREAD, truth)
        ranked = ranks(ratings)
        return cls.of_ranks(ranked, classes, int(ranked.max(initial=0)) + 1, weights)

    @classmethod
    def of_ranks(
        cls, ranked: NDArray, classes: Indices, levels: int, weights: Floats | None = None
    ) -> Self:
        sets = ranked.shape[:-1]
        starts = np.arange(np.prod(sets, dtype=int)).reshape(*sets, 1) * 3 * levels
        slots = classes * levels + starts
        slots += ranked
        each = None if weights is None else np.broadcast_to(weights, slots.shape).ravel()
        counts = np.bincount(slots.ravel(), each, starts.size * 3 * levels)
        counts = counts.reshape(*sets, 3, levels)
        return cls(
            counts[..., HEALTHY, :].astype(float), counts[..., DISEASED, :].astype(float), slots
        )

    @property
    def sizes(self) -> tuple[Floats, Floats]:
        """The numbers of healthy and of diseased cases."""
        return self.healthy.sum(axis=-1, keepdims=True), self.diseased.sum(axis=-1, keepdims=True)

    @property
    def wins(self) -> tuple[Floats, Floats]:
        """How many of the other class a healthy, and a diseased, case is ordered rightly against.

        Ties count as half.
        """
        diseased_up_to = self.diseased.cumsum(axis=-1)
        return (
            diseased_up_to[..., -1:] - diseased_up_to + self.diseased / 2,
            self.healthy.cumsum(axis=-1) - self.healthy / 2,
        )

    def by_case(self, if_healthy: Floats, if_diseased: Floats) -> Floats:
        """Give each read the entry for its class and rank, and 0 to cases not read."""
        table = np.stack([if_healthy, if_diseased, np.zeros_like(if_healthy)], axis=-2)
        return table.take(self.slots, mode="wrap")


def ranks(ratings: Floats) -> Indices:
    """Number the distinct ratings along the last axis from 0. NaN joins the highest."""
    # A NaN would switch off NumPy's vectorised sort.
    order = np.where(np.isnan(ratings), np.inf, ratings).argsort(axis=-1)
    ordered = np.take_along_axis(ratings, order, axis=-1)
    in_order = np.zeros(ratings.shape, dtype=np.intp)
    np.cumsum(ordered[..., 1:] > ordered[..., :-1], axis=-1, out=in_order[..., 1:])
    ranked = np.empty_like(in_order)
    np.put_along_axis(ranked, order, in_order, axis=-1)
    return ranked
