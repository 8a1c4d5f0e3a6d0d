"""The paired t-test over readers that many published studies use."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evaluation.errors import NotEstimableError
from evaluation.estimates import Estimate, student_t


@dataclass(frozen=True)
class PairedTest:
    """It ignores the sampling of cases, so its conclusion holds for these cases only."""

    mean_a: float
    sd_a: float
    mean_b: float
    sd_b: float
    difference: Estimate

    @property
    def percent_change(self) -> float | None:
        return 100 * self.difference.estimate / self.mean_b if self.mean_b else None

    def as_dict(self) -> dict[str, Any]:
        test = self.difference
        return test.as_dict() | {"t": test.t, "percent_change": self.percent_change}


def paired_t_test(a: ArrayLike, b: ArrayLike, alpha: float = 0.05) -> PairedTest:
    """Test a minus b, given one value per reader in each."""
    first, second = np.array([a, b], dtype=float)
    readers = len(first)
    if readers < 2:
        raise NotEstimableError("A paired t-test needs at least two readers.")
    change = first - second
    return PairedTest(
        mean_a=float(first.mean()),
        sd_a=float(first.std(ddof=1)),
        mean_b=float(second.mean()),
        sd_b=float(second.std(ddof=1)),
        difference=student_t(change.mean(), change.var(ddof=1) / readers, readers - 1, alpha),
    )
