"""Timing, and the row that every benchmark reports."""

import time
from collections.abc import Callable
from statistics import median
from typing import Any, TypeVar

T = TypeVar("T")


def timed(work: Callable[[], T], repeats: int) -> tuple[T, list[float]]:
    """Run once to warm up, then return the result and the seconds of each further run."""
    result, seconds = work(), []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return result, seconds


def speed_up(ours: list[float], theirs: list[float], baseline: str, **raw: Any) -> dict[str, Any]:
    """`value` is the ratio of medians, or None where the baseline is not installed."""
    return {
        "value": median(theirs) / median(ours) if theirs else None,
        "unit": "× as fast as the baseline",
        "median_seconds": median(ours),
        "baseline": baseline if theirs else f"{baseline} not measured",
        "seconds": ours,
        "baseline_seconds": theirs,
        **raw,
    }
