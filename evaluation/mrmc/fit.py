"""What every method of analysis provides."""

from dataclasses import dataclass, replace
from typing import Protocol

from evaluation.estimates import Estimate, student_t
from evaluation.mrmc.reads import Flags, Floats

ONE_READER = "One reader cannot show how readers vary. Only a test with readers fixed is possible."
ONE_CASE = "A reader’s result rests on a single case of its kind."


@dataclass(frozen=True)
class Uncertainty:
    variance: float = 0.0
    df: float = float("inf")
    tabled_df: float | None = None
    """The degrees of freedom at which t is looked up, where they are not `df`."""
    reason: str | None = None

    def around(self, estimate: float, alpha: float) -> Estimate:
        if self.reason:
            return Estimate(float(estimate), reason=self.reason)
        result = student_t(estimate, self.variance, self.tabled_df or self.df, alpha)
        if self.tabled_df and result.se and self.df != float("inf"):
            return replace(result, df=self.df)
        return result


@dataclass(frozen=True)
class OverallTest:
    """Whether all arms are equal: an F test, or chi-square where `df2` is None."""

    statistic: float
    df1: int
    df2: float | None
    p: float


class Fit(Protocol):
    @property
    def used(self) -> Flags:
        """By arm and reader: whose values count."""

    @property
    def means(self) -> Floats: ...

    @property
    def within_reader(self) -> Floats:
        """By arm, arm and reader: the covariance that the sampling of cases causes."""

    def of_mean(self, arm: int) -> Uncertainty: ...

    def of_difference(self, a: int, b: int) -> Uncertainty: ...

    def overall_test(self) -> OverallTest | None: ...

    def mean_squares(self) -> dict[str, float]: ...

    def components(self) -> dict[str, float]: ...
