"""Unbiased covariances from U-statistics (Gallas et al., Commun Stat Theory Methods 2009).

A figure of merit is the mean of a success score over cases, or over pairs of a healthy and a
diseased case. The covariance of two such means is their product, less the mean product of the
successes that share nothing. Every design is handled alike, by counting what was read.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations_with_replacement
from typing import Self

import numpy as np
from threadpoolctl import ThreadpoolController

from evaluation.errors import InputError
from evaluation.mrmc.fit import ONE_CASE, ONE_READER, OverallTest, Uncertainty
from evaluation.mrmc.merit import ratio
from evaluation.mrmc.reads import Flags, Floats, Reads
from evaluation.mrmc.tally import Tally, ranks

MAX_SUCCESSES = 3_000_000_000
MAX_READER_ARMS = 1000

_SUCCESSES_AT_ONCE = 400_000
_NORMAL_ABOVE_DF = 50
_ROUNDING = 1e-14


@dataclass(frozen=True)
class Products:
    """Sums for each arm and reader, or each two of them.

    The first axis holds a sum of successes, then the number of its terms.
    """

    totals: Floats
    sharing_a_case: list[Floats]
    """One for each class of case."""
    sharing_no_case: Floats

    @classmethod
    def of_scores(cls, scores: Floats) -> Self:
        _refuse_too_large(scores, scores.size)
        successes = np.stack([np.nan_to_num(scores), ~np.isnan(scores)])
        totals, shared = successes.sum(axis=-1), _gram(successes)
        return cls(totals, [shared], _gram(totals[..., None]) - shared)

    @classmethod
    def of_ratings(cls, reads: Reads) -> Self:
        _refuse_too_large(reads.values, successes_in(reads))
        tally, present = Tally.of(reads.values, reads.truth), reads.present
        healthy, diseased = tally.sizes
        pairs = present * np.where(reads.truth, healthy, diseased)
        by_case = np.stack([tally.by_case(*tally.wins), pairs])
        classes = (~reads.truth, reads.truth)
        totals = by_case[..., reads.truth].sum(axis=-1)
        shared = [_gram(by_case[..., kind]) for kind in classes]
        both_read = math.prod(_gram(present[..., kind].astype(float)) for kind in classes)
        same_pair = np.stack([_same_pair_products(reads), np.asarray(both_read)])
        return cls(totals, shared, _gram(totals[..., None]) - sum(shared) + same_pair)

    def covariance_matrix(self) -> Floats:
        """By arm, reader, arm and reader, with readers fixed."""
        values = ratio(*self.totals)
        return _cleaned(np.multiply.outer(values, values) - ratio(*self.sharing_no_case))


def successes_in(reads: Reads) -> int:
    diseased = int(reads.truth.sum())
    return len(reads.arms) * len(reads.readers) * diseased * (len(reads.truth) - diseased)


def _refuse_too_large(values: Floats, successes: int) -> None:
    if successes > MAX_SUCCESSES or math.prod(values.shape[:2]) > MAX_READER_ARMS:
        raise InputError(
            f"U-statistics are limited to {MAX_READER_ARMS:,} readers × arms and "
            f"{MAX_SUCCESSES:,} pairs of reads. At this size the jackknife agrees with them."
        )


def _gram(values: Floats) -> Floats:
    """Sum products along the last axis, for every two arms and readers."""
    *lead, arms, readers, terms = values.shape
    rows = values.reshape(*lead, arms * readers, terms)
    # On a busy machine, BLAS threads waiting for each other made this thirty times slower.
    with _thread_pools().limit(limits=1, user_api="blas"):
        return (rows @ rows.mT).reshape(*lead, arms, readers, arms, readers)


_thread_pools = cache(ThreadpoolController)


def _same_pair_products(reads: Reads) -> Floats:
    # Doubled successes are 0, 1 or 2, so single precision sums a batch exactly.
    ranked = np.where(reads.present, ranks(reads.values), np.nan).astype(np.float32)
    healthy = np.ascontiguousarray(ranked[..., ~reads.truth])[..., None, :]
    diseased = np.ascontiguousarray(ranked[..., reads.truth])[..., None]
    total = np.zeros(ranked.shape[:2] * 2)
    batch = max(_SUCCESSES_AT_ONCE // max(healthy.size, 1), 1)
    for start in range(0, diseased.shape[2], batch):
        some = diseased[:, :, start : start + batch]
        doubled = (some > healthy).view(np.int8) + (some >= healthy).view(np.int8)
        total += _gram(doubled.reshape(*ranked.shape[:2], -1).astype(np.float32))
    return total / 4


def _cleaned(covariance: Floats) -> Floats:
    return np.where(abs(covariance) < _ROUNDING, 0, covariance)


@dataclass(frozen=True)
class UStatistics:
    """Readers and cases random, with every success weighing equally, as in iMRMC."""

    products: Products
    arms: list[str]

    @property
    def used(self) -> Flags:
        return self.products.totals[1] > 0

    @cached_property
    def means(self) -> Floats:
        return ratio(*self.products.totals.sum(axis=-1))

    @cached_property
    def within_reader(self) -> Floats:
        return np.einsum("arbr->abr", self.products.covariance_matrix())

    @cached_property
    def covariance(self) -> Floats:
        """By arm and arm."""
        apart = self.products.sharing_no_case
        share_nothing = apart.sum(axis=(2, 4)) - np.einsum("sarbr->sab", apart)
        return np.outer(self.means, self.means) - ratio(*share_nothing)

    def of_mean(self, arm: int) -> Uncertainty:
        return self._uncertainty([arm], np.array([1]))

    def of_difference(self, a: int, b: int) -> Uncertainty:
        return self._uncertainty([a, b], np.array([1, -1]))

    def overall_test(self) -> OverallTest | None:
        return None

    def mean_squares(self) -> dict[str, float]:
        return {}

    def components(self) -> dict[str, float]:
        return {
            f"Var({one})" if a == b else f"Cov({one}, {other})": float(self.covariance[a, b])
            for (a, one), (b, other) in combinations_with_replacement(enumerate(self.arms), 2)
        }

    @cached_property
    def _sources(self) -> list[tuple[Floats, Floats]]:
        """For each class of case and for readers: its covariance, and its df in each arm."""
        totals = self.products.totals
        terms = np.outer(totals[1].sum(axis=1), totals[1].sum(axis=1))
        sums = [each.sum(axis=(2, 4)) for each in self.products.sharing_a_case]
        return [
            (
                np.nan_to_num(ratio(shared, count) - np.outer(self.means, self.means)),
                np.round(np.diag(terms) / np.diag(count) - 1),
            )
            for shared, count in (*sums, totals @ totals.mT)
        ]

    def _uncertainty(self, arms: list[int], signs: Floats) -> Uncertainty:
        """The df are Satterthwaite's over the sources (Obuchowski et al., Acad Radiol 2012)."""
        block = np.ix_(arms, arms)
        variance = float(_cleaned(signs @ self.covariance[block] @ signs))
        sources = [(signs @ cov[block] @ signs, df[arms].min()) for cov, df in self._sources]
        if sources[-1][1] < 1:
            return Uncertainty(reason=ONE_READER)
        fewest = min(df for _, df in sources)
        if fewest < 1 or math.isnan(variance):
            return Uncertainty(reason=ONE_CASE)
        spread = sum(part**2 / df**3 for part, df in sources)
        df = float(max(variance**2 / spread, fewest)) if spread else math.inf
        return Uncertainty(variance, df, math.inf if df > _NORMAL_ABOVE_DF else math.floor(df))
