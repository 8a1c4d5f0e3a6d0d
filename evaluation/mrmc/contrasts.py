"""Intervals and tests from a fitted method."""

import math
import re
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TypeVar

from evaluation.estimates import Estimate
from evaluation.mrmc.catalogue import FIGURES_OF_MERIT, Measured
from evaluation.mrmc.fit import ONE_CASE, Fit, Uncertainty
from evaluation.mrmc.paired import paired_t_test
from evaluation.mrmc.reads import Floats
from evaluation.mrmc.results import Difference, NonInferiority

Amount = TypeVar("Amount", float, Floats)


@dataclass(frozen=True)
class Contrasts:
    fit: Fit
    measured: Measured
    fom: str
    alpha: float
    margin: float | None

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.measured.reads.arms)), 2))

    def means(self, clip: bool) -> dict[str, Estimate]:
        return {
            arm: self._level(self.fit.of_mean(at), self.fit.means[at], clip)
            for at, arm in enumerate(self.measured.reads.arms)
        }

    def reader_estimates(self) -> dict[str, dict[str, Estimate]]:
        reads, values, used = self.measured.reads, self.measured.merit.values, self.fit.used
        variances = self.fit.within_reader
        return {
            reader: {
                arm: self._level(_from_cases(variances[a, a, r]), values[a, r], clip=True)
                for a, arm in enumerate(reads.arms)
                if used[a, r]
            }
            for r, reader in self._readers
            if used[:, r].any()
        }

    def test(self, a: int, b: int) -> Difference:
        """The difference between reader averages, and nothing about single readers."""
        arms, error = self.measured.reads.arms, self.fit.of_difference(a, b)
        test = error.around(self.fit.means[a] - self.fit.means[b], self.alpha)
        return Difference(
            arms[a],
            arms[b],
            test,
            paired=None,
            non_inferiority=self._non_inferiority(test.estimate, error),
            ratio=_exponentiated(test) if self.fom == "log_time" else None,
        )

    def difference(self, a: int, b: int) -> Difference:
        values, within = self.measured.merit.values, self.fit.within_reader
        in_both = self.fit.used[a] & self.fit.used[b]
        both = [r for r, _ in self._readers if in_both[r]]
        variances = within[a, a] + within[b, b] - 2 * within[a, b]
        return replace(
            self.test(a, b),
            paired=paired_t_test(values[a, both], values[b, both], self.alpha)
            if len(both) > 1
            else None,
            by_reader={
                self.measured.reads.readers[r]: _from_cases(variances[r]).around(
                    values[a, r] - values[b, r], self.alpha
                )
                for r in both
            },
        )

    @property
    def _readers(self) -> list[tuple[int, str]]:
        """Positions and names, with R2 before R10."""
        return sorted(
            enumerate(self.measured.reads.readers),
            key=lambda each: re.sub(r"\d+", lambda digits: digits[0].zfill(20), each[1]),
        )

    def _level(self, error: Uncertainty, estimate: float, clip: bool) -> Estimate:
        result = error.around(estimate, self.alpha)
        if result.ci_low is None or result.ci_high is None:
            return result
        low, high = FIGURES_OF_MERIT[self.fom].bounds if clip else (-math.inf, math.inf)
        # A test of a level against zero would mean nothing.
        return replace(
            result, p=None, ci_low=max(result.ci_low, low), ci_high=min(result.ci_high, high)
        )

    def _non_inferiority(self, estimate: float, error: Uncertainty) -> NonInferiority | None:
        if self.margin is None:
            return None
        room = clearance(estimate, self.fom, self.margin)
        if (two_sided := error.around(room, self.alpha).p) is None:
            return None
        p = two_sided / 2 if room > 0 else 1 - two_sided / 2
        return NonInferiority(self.margin, p, p < self.alpha / 2)


def clearance(difference: Amount, fom: str, margin: float) -> Amount:
    """How far a difference lies on the good side of the margin."""
    allowed = math.log1p(margin) if fom == "log_time" else margin
    return allowed + (difference if FIGURES_OF_MERIT[fom].higher_is_better else -difference)


def _from_cases(variance: float) -> Uncertainty:
    return Uncertainty(reason=ONE_CASE) if math.isnan(variance) else Uncertainty(variance)


def _exponentiated(test: Estimate) -> Estimate:
    low, high = (None if end is None else math.exp(end) for end in (test.ci_low, test.ci_high))
    return replace(test, estimate=math.exp(test.estimate), se=None, ci_low=low, ci_high=high)
