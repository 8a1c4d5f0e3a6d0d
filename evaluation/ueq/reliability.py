"""How consistently a scale's items measure one thing."""

import math
from typing import TypedDict

import numpy as np
import pandas as pd

# The workbook's rounded quantile, kept so that its intervals are matched.
_Z = 1.96
_NEGLIGIBLE = 1e-9


class Reliability(TypedDict, total=False):
    """What cannot be estimated is absent."""

    mean_item_correlation: float
    alpha: float
    alpha_ci_low: float
    alpha_ci_high: float
    lambda1: float
    lambda2: float


def reliability(items: pd.DataFrame) -> Reliability:
    """From one scale's scores. Each pair of items uses the people who answered both."""
    items = items.dropna(how="all")
    return _alpha(items) | _lambdas(items) if min(items.shape) > 1 else {}


def _alpha(items: pd.DataFrame) -> Reliability:
    """Cronbach's standardised alpha, with the interval of Bonett (2002)."""
    n, k = items.shape
    correlation = float(items.corr().to_numpy()[np.triu_indices(k, 1)].mean())
    spread = 1 + (k - 1) * correlation
    # A constant item has no correlation, and NaN fails this comparison too.
    if not spread > _NEGLIGIBLE:
        return {}
    alpha = k * correlation / spread
    found: Reliability = {"mean_item_correlation": correlation, "alpha": alpha}
    if n > 2:
        factor = math.exp(_Z * math.sqrt(2 * k / ((k - 1) * (n - 2))))
        found |= {
            "alpha_ci_low": 1 - (1 - alpha) * factor,
            "alpha_ci_high": 1 - (1 - alpha) / factor,
        }
    return found


def _lambdas(items: pd.DataFrame) -> Reliability:
    """Guttman (1945), with sample covariances, which the workbook uses for one scale only."""
    k, covariances = items.shape[1], items.cov(min_periods=2).to_numpy()
    total = k**2 * float(items.mean(axis=1).to_numpy().var(ddof=1))
    if total < _NEGLIGIBLE or np.isnan(covariances).any():
        return {}
    lambda1 = 1 - float(np.trace(covariances)) / total
    squares = 2 * float((covariances[np.triu_indices(k, 1)] ** 2).sum())
    return {"lambda1": lambda1, "lambda2": lambda1 + math.sqrt(k / (k - 1) * squares) / total}
