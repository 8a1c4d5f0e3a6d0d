"""The Obuchowski-Rockette model, with the degrees of freedom of Hillis (Stat Med 2007).

Readers nested in arm follow Hillis (Stat Med 2014).
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import chdtrc, fdtrc

from evaluation.mrmc.covariances import Covariances
from evaluation.mrmc.fit import ONE_CASE, ONE_READER, OverallTest, Uncertainty
from evaluation.mrmc.reads import Flags, Floats

INFERENCES = {
    "rrrc": "readers and cases random",
    "frrc": "readers fixed, cases random",
    "rrfc": "readers random, cases fixed",
}

# Covariances that are equal on paper differ by about this share of the variance.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class ObuchowskiRockette:
    values: Floats
    """By arm and reader, after any axes that run over simulated studies."""
    covariances: Covariances
    inference: str
    cases: int

    @property
    def used(self) -> Flags:
        return self.covariances.used

    @property
    def within_reader(self) -> Floats:
        return self.covariances.within_reader

    @cached_property
    def means(self) -> Floats:
        return self.values.mean(axis=-1, where=self.used)

    @cached_property
    def readers_are_crossed(self) -> bool:
        return len(self.used) > 1 and bool((self.used == self.used[0]).all())

    @cached_property
    def residual(self) -> tuple[Floats, int]:
        """The mean square of readers by arm, or of readers within arm, and its df."""
        residuals = np.where(self.used, self.values - self.means[..., None], 0)
        df = int(self.used.sum()) - len(self.used)
        if self.readers_are_crossed:
            residuals -= residuals.mean(axis=-2, keepdims=True)
            df -= int(self.used[0].sum()) - 1
        return np.square(residuals).sum(axis=(-2, -1)) / max(df, 1), df

    def error_term(self, readers: float) -> tuple[Floats, Floats]:
        """Each arm's share of the variance of a difference, pooled over arms, and its df."""
        var, cov1, cov2, cov3 = self.covariances.averages
        if self.inference == "frrc":
            same_reader = cov1 if self.readers_are_crossed else cov3
            variance = (var - same_reader + (readers - 1) * (cov2 - cov3)) / readers
            return np.where(abs(variance) < _ROUNDING * var, 0, variance), np.asarray(np.inf)
        shared = np.where(cov2 - cov3 < _ROUNDING * var, 0, cov2 - cov3)
        mean_square, df = self.residual
        return hillis(mean_square, df, readers, shared if self.inference == "rrrc" else 0)

    def of_mean(self, arm: int) -> Uncertainty:
        """From that arm's reads alone."""
        alone = replace(
            self, values=self.values[arm : arm + 1], covariances=self.covariances.of_arm(arm)
        )
        return alone._uncertainty([0], times=1)

    def of_difference(self, a: int, b: int) -> Uncertainty:
        return self._uncertainty([a, b], times=2)

    def overall_test(self) -> OverallTest | None:
        arms = len(self.used)
        error = self._uncertainty(list(range(arms)), times=1)
        if arms < 2 or error.around(self.means[0], 0.05).reason:
            return None
        f, df1 = float(self.means.var(ddof=1)) / error.variance, arms - 1
        if np.isinf(error.df):
            return OverallTest(f * df1, df1, None, float(chdtrc(df1, f * df1)))
        return OverallTest(f, df1, error.df, float(fdtrc(df1, error.df, f)))

    def mean_squares(self) -> dict[str, float]:
        arms, (residual, df) = len(self.used), self.residual
        if not df:
            return {}
        if arms == 1:
            return {"R": float(residual)}
        between_arms = self._readers(list(range(arms))) * float(self.means.var(ddof=1))
        if not self.readers_are_crossed:
            return {"T": between_arms, "R(T)": float(residual)}
        between_readers = arms * float(self.values[:, self.used[0]].mean(axis=0).var(ddof=1))
        return {"T": between_arms, "R": between_readers, "TR": float(residual)}

    def components(self) -> dict[str, float]:
        """Untruncated, so that they stay unbiased."""
        var, cov1, cov2, cov3 = map(float, self.covariances.averages)
        arms, readers = len(self.used), self.used.sum(axis=1).max()
        found = {"Var": var}
        found |= {"Cov1": cov1} if self.readers_are_crossed else {}
        found |= {"Cov2": cov2} if readers > 1 else {}
        found |= {"Cov3": cov3} if arms > 1 and readers > 1 else {}
        squares = self.mean_squares()
        if "TR" in squares:
            found["VarR"] = (squares["R"] - squares["TR"]) / arms - cov1 + cov3
            found["VarTR"] = squares["TR"] - var + cov1 + cov2 - cov3
        elif squares:
            found["VarR"] = float(self.residual[0]) - var + cov2
        return {name: 0.0 if abs(x) < _ROUNDING * var else x for name, x in found.items()}

    def _readers(self, arms: list[int]) -> float:
        """The harmonic mean, where arms have their own readers."""
        return float(len(arms) / (1 / self.used[arms].sum(axis=1)).sum())

    def _uncertainty(self, arms: list[int], times: int) -> Uncertainty:
        if self.inference != "frrc" and not self.residual[1]:
            return Uncertainty(reason=ONE_READER)
        variance, df = self.error_term(self._readers(arms))
        if np.isnan(variance):
            return Uncertainty(reason=ONE_CASE)
        return Uncertainty(times * float(variance), float(df))


def hillis(
    mean_square: Floats, df: float | Floats, readers: float | Floats, shared: float | Floats
) -> tuple[Floats, Floats]:
    """The variance of a reader average, and its df. `shared` is what cases give all readers."""
    denominator = mean_square + readers * shared
    has_spread = mean_square > _ROUNDING * denominator
    growth = denominator / np.where(has_spread, mean_square, 1)
    return denominator / readers, np.where(has_spread, df * growth**2, np.inf)
