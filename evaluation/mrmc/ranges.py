"""Sample size from guessed ranges of readers' results (Obuchowski, AJR 2000).

It keeps the original test's readers − 1 degrees of freedom, so it errs towards more cases.
"""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.special import fdtri, ncfdtrinc, ndtr, ndtri

from evaluation.errors import InputError
from evaluation.mrmc.checks import require_choice, require_power, require_test


@dataclass(frozen=True)
class RangeSampleSize:
    """The numbers of cases are None where readers alone vary too much for any to suffice."""

    diseased: int | None
    healthy: int | None
    var_tr: float
    var: float | None
    """The largest error variance that still gives the power."""

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"reachable": self.diseased is not None}

    def __str__(self) -> str:
        if self.diseased is None:
            return "The power is unreachable with these readers, whatever the cases. Add readers."
        return f"The study needs {self.diseased:,} diseased and {self.healthy:,} other cases."


def sample_size_from_ranges(
    readers: int,
    expected: float,
    effect: float,
    between_readers: float,
    within_reader: float,
    *,
    fom: str = "auc",
    healthy_per_diseased: float = 1,
    arm_correlation: float = 0.6,
    skill_correlation: float = 0.8,
    power: float = 0.8,
    alpha: float = 0.05,
) -> RangeSampleSize:
    """For a fully crossed study of `auc` or `sensitivity`, taking Cov2 and Cov3 as equal.

    `between_readers` is the best reader's result less the worst's, and `within_reader` the gap
    between one reader's two readings. Between arms, `arm_correlation` is that of a reader's errors,
    and `skill_correlation` that of readers' true results.
    """
    require_choice("figure of merit", fom, ("auc", "sensitivity"))
    require_test(alpha)
    require_power(power, alpha)
    shares = (between_readers, within_reader, arm_correlation, skill_correlation)
    if not all(0 <= each < 1 for each in shares) or not 0 < expected < 1 or not 0 < abs(effect) < 1:
        raise InputError("Results, effects, ranges and correlations must lie between 0 and 1.")
    if readers < 2 or not 0 < healthy_per_diseased < math.inf:
        raise InputError("Plan for at least two readers, and for cases of both classes.")

    var_tr = (between_readers / _expected_range(readers)) ** 2 * (1 - skill_correlation)
    var_within = (within_reader / _expected_range(2)) ** 2
    critical = float(fdtri(1, readers - 1, 1 - alpha))
    noncentrality = float(ncfdtrinc(1, readers - 1, 1 - power, critical))
    left_for_cases = readers * effect**2 / (2 * noncentrality) - var_tr - var_within
    if not left_for_cases > 0:
        return RangeSampleSize(None, None, var_tr, None)
    var_cases = left_for_cases / (1 - arm_correlation)
    diseased = math.ceil(_variance_per_cancer(fom, expected, healthy_per_diseased) / var_cases)
    return RangeSampleSize(
        diseased, math.ceil(diseased * healthy_per_diseased), var_tr, var_cases + var_within
    )


def _expected_range(draws: int) -> float:
    """Of that many standard normal values."""
    z = np.linspace(-9, 9, 1801)
    return float(np.trapezoid(1 - ndtr(z) ** draws - ndtr(-z) ** draws, z))


def _variance_per_cancer(fom: str, expected: float, healthy_per_diseased: float) -> float:
    if fom == "sensitivity":
        return expected * (1 - expected)
    # The binormal approximation of Obuchowski (Invest Radiol 1994), with its rounded constants.
    squared = float(1.414 * ndtri(expected)) ** 2
    return (
        0.0099 * math.exp(-squared / 2) * (5 * squared + 8 + (squared + 8) / healthy_per_diseased)
    )
