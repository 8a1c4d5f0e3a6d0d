"""What an analysis returns."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from evaluation.estimates import Estimate, describe, format_p
from evaluation.mrmc.catalogue import FIGURES_OF_MERIT
from evaluation.mrmc.fit import OverallTest
from evaluation.mrmc.methods import COVARIANCES, METHODS
from evaluation.mrmc.obuchowski_rockette import INFERENCES
from evaluation.mrmc.paired import PairedTest

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class NonInferiority:
    """Whether arm `a` is worse than `b` by less than the margin, one-sided at half of alpha."""

    margin: float
    p: float
    shown: bool


@dataclass(frozen=True)
class Difference:
    """Arm `a` minus arm `b`."""

    a: str
    b: str
    test: Estimate
    paired: PairedTest | None
    non_inferiority: NonInferiority | None = None
    """None without a margin, or where `test` has no interval."""
    ratio: Estimate | None = None
    """For `log_time`: `a` over `b`, as a ratio of geometric means."""
    by_reader: dict[str, Estimate] = field(default_factory=dict)
    """Each reader's own difference, with cases random."""

    @property
    def claim(self) -> str:
        """What a significant `claim_p` shows."""
        return f"{self.a} {'non-inferior to' if self.non_inferiority else 'differs from'} {self.b}"

    @property
    def claim_p(self) -> float | None:
        """The p-value to hold against alpha: of non-inferiority, doubled, if there is a margin."""
        return min(2 * self.non_inferiority.p, 1) if self.non_inferiority else self.test.p

    def as_dict(self) -> dict[str, Any]:
        return {
            "a": self.a,
            "b": self.b,
            **self.test.as_dict(),
            "non_inferiority": self.non_inferiority and asdict(self.non_inferiority),
            "ratio": self.ratio and self.ratio.as_dict(),
            "paired_t_test": self.paired and self.paired.as_dict(),
            "by_reader": _as_dicts(self.by_reader),
        }


@dataclass(frozen=True, repr=False)
class Analysis:
    fom: str
    method: str
    covariance: str
    inference: str
    alpha: float
    threshold: float | None
    specificity: float | None
    design: str
    cases: int
    diseased: int
    reader_estimates: dict[str, dict[str, Estimate]]
    """By reader and arm, with cases random. With `ustat` or nested readers, arms may be absent."""
    means: dict[str, Estimate]
    differences: list[Difference]
    overall_test: OverallTest | None
    mean_squares: dict[str, float]
    variance_components: dict[str, float]
    notes: list[str]
    """What was left out, and where another method would decide otherwise."""
    disagreements: list[str]
    """The second kind of note alone."""
    cautions: list[str]
    """Limits of the study's size or case mix."""

    @property
    def label(self) -> str:
        return FIGURES_OF_MERIT[self.fom].label

    @property
    def by_reader(self) -> dict[str, dict[str, float]]:
        """Each reader's figure of merit in each arm."""
        return {
            reader: {arm: each.estimate for arm, each in arms.items()}
            for reader, arms in self.reader_estimates.items()
        }

    @property
    def description(self) -> str:
        """The method and the data, in two sentences."""
        measured = self.label
        if self.threshold is not None:
            measured += f", positive from {self.threshold:g}"
        if self.specificity is not None:
            measured += f", specificity {self.specificity:g}"
        return (
            f"{measured}: {METHODS[self.method]}, {COVARIANCES[self.covariance]} covariance, "
            f"{INFERENCES[self.inference]}.\nReaders: {len(self.reader_estimates)}; cases: "
            f"{self.cases:,} ({self.diseased:,} diseased); design: {self.design}."
        )

    @property
    def main_estimates(self) -> dict[str, Estimate]:
        """The differences by name or, with one arm, its mean."""
        return {f"{each.a} minus {each.b}": each.test for each in self.differences} or self.means

    @property
    def conclusions(self) -> list[str]:
        """The comparison of two arms in words. With more, see the adjusted p-values."""
        if len(self.differences) != 1 or (p := self.differences[0].test.p) is None:
            return []
        (found,) = self.differences
        direction = "higher" if found.test.estimate > 0 else "lower"
        sentences = [
            f"{self.label} is significantly {direction} in “{found.a}” than in “{found.b}”."
            if p < self.alpha
            else f"{self.label} does not differ significantly between “{found.a}” and “{found.b}”."
        ]
        if test := found.non_inferiority:
            sentences.append(
                f"“{found.a}” is {'' if test.shown else 'not '}shown to be non-inferior within "
                f"{test.margin:g} (one-sided p {format_p(test.p)})."
            )
        return sentences

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "by_reader": self.by_reader,
            "reader_estimates": {
                reader: _as_dicts(arms) for reader, arms in self.reader_estimates.items()
            },
            "means": _as_dicts(self.means),
            "differences": [difference.as_dict() for difference in self.differences],
            "overall_test": self.overall_test and asdict(self.overall_test),
        }

    def table(self) -> pd.DataFrame:
        """A row for each arm and each difference."""
        rows = self.means | self.main_estimates
        return pd.DataFrame.from_dict(_as_dicts(rows), orient="index")

    def plot(self) -> "Figure":
        """Each reader's result and the average, with intervals."""
        # Matplotlib takes longer to load than most analyses take to run.
        from evaluation.mrmc.plots import forest_figure

        return forest_figure(self)

    def __repr__(self) -> str:
        lines = [self.description, f"Estimates with {100 * (1 - self.alpha):g}% intervals:"]
        lines += [f"  {arm}: {describe(mean)}" for arm, mean in self.means.items()]
        for difference in self.differences:
            lines += _difference_lines(difference)
        if (test := self.overall_test) and len(self.means) > 2:
            lines.append(f"  All arms equal: p {format_p(test.p)}")
        by_reader = pd.DataFrame.from_dict(self.by_reader, orient="index", columns=list(self.means))
        lines += ["By reader:", by_reader.to_string(float_format="{:.4f}".format, na_rep="")]
        if self.variance_components:
            parts = (f"{name} {value:.3g}" for name, value in self.variance_components.items())
            lines.append(f"Variance components: {', '.join(parts)}")
        return "\n".join(lines + self.notes + self.cautions)


def _difference_lines(difference: Difference) -> list[str]:
    lines = [f"  {difference.a} minus {difference.b}: {describe(difference.test)}"]
    if difference.ratio:
        lines.append(f"    Ratio of geometric means: {describe(difference.ratio)}")
    if test := difference.non_inferiority:
        lines.append(
            f"    Non-inferiority of {difference.a} within {test.margin:g}: "
            f"{'shown' if test.shown else 'not shown'}, one-sided p {format_p(test.p)}"
        )
    if difference.paired and not difference.paired.difference.reason:
        paired = describe(difference.paired.difference)
        lines.append(f"    Paired t-test, for these cases only: {paired}")
    return lines


def _as_dicts(estimates: dict[str, Estimate]) -> dict[str, dict[str, Any]]:
    return {name: estimate.as_dict() for name, estimate in estimates.items()}
