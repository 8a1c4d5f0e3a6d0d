"""How many people a given precision needs, by the workbook's normal approximation."""

import math

from scipy.special import ndtri

from evaluation.errors import InputError

PLANNING_SDS = {"high": 0.66, "medium": 0.93, "low": 1.17}
"""A scale's usual SD at each level of agreement between people."""
HALF_WIDTHS = (0.5, 0.25, 0.1)
ROUNDED_QUANTILES = {0.9: 1.65, 0.95: 1.96, 0.99: 2.58}


def sample_size(sd: float, half_width: float = 0.5, confidence: float = 0.95) -> float:
    """Unrounded, and with the workbook's rounded quantile at the three levels that it has."""
    if not half_width > 0:
        raise InputError("The interval’s half-width must be above 0.")
    return ((ROUNDED_QUANTILES.get(confidence) or _quantile(confidence)) * sd / half_width) ** 2


def planned_width(people: int, agreement: str = "medium", confidence: float = 0.95) -> float:
    """The full width of a scale's interval, expected before there are any answers."""
    if people < 1 or agreement not in PLANNING_SDS:
        raise InputError("Planning needs at least one person, and high, medium or low agreement.")
    return 2 * _quantile(confidence) * PLANNING_SDS[agreement] / math.sqrt(people)


def _quantile(confidence: float) -> float:
    if not 0 < confidence < 1:
        raise InputError("The confidence must lie between 0 and 1.")
    return float(ndtri((1 + confidence) / 2))
