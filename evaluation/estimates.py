"""An estimate with its Student t interval and test."""

import math
from dataclasses import dataclass
from typing import Any

from scipy.special import stdtr, stdtrit

# Rounding leaves standard errors near 1e-17 where the exact value is zero.
_NEGLIGIBLE_SE = 1e-12

NO_VARIATION = "The data show no variation to base an interval on."
NEGATIVE_VARIANCE = "The unbiased estimate of its variance is negative. The jackknife’s never is."


@dataclass(frozen=True)
class Estimate:
    """Where the uncertainty cannot be estimated its fields are None and `reason` says why."""

    estimate: float
    se: float | None = None
    df: float | None = None
    p: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    reason: str | None = None

    @property
    def t(self) -> float | None:
        return None if self.se is None else self.estimate / self.se

    def as_dict(self) -> dict[str, Any]:
        return dict(vars(self))


def student_t(estimate: float, variance: float, df: float, alpha: float) -> Estimate:
    """Two-sided test against zero. Infinite `df` means the normal and is reported as None."""
    se = math.sqrt(abs(variance))
    negligible = se <= _NEGLIGIBLE_SE * max(abs(estimate), 1)
    if variance < 0 and not negligible:
        return Estimate(float(estimate), reason=NEGATIVE_VARIANCE)
    if negligible:
        return Estimate(float(estimate), reason=NO_VARIATION)
    half_width = se * stdtrit(df, 1 - alpha / 2)
    return Estimate(
        estimate=float(estimate),
        se=se,
        df=float(df) if math.isfinite(df) else None,
        p=float(2 * stdtr(df, -abs(estimate) / se)),
        ci_low=float(estimate - half_width),
        ci_high=float(estimate + half_width),
    )


def format_p(p: float) -> str:
    return "< 0.0001" if p < 0.0001 else f"{p:.4f}"


def describe(result: Estimate) -> str:
    if result.reason:
        return f"{result.estimate:z.4f} (no interval: {result.reason})"
    text = f"{result.estimate:z.4f} ({result.ci_low:z.4f} to {result.ci_high:z.4f})"
    return text if result.p is None else f"{text}, p {format_p(result.p)}"
