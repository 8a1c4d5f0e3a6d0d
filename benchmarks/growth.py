"""Pages, endpoints, commands and exports at the usual size and at ten times it."""

import tempfile
from pathlib import Path
from typing import Any

from benchmarks.harness.processes import call_inside, seed

EXAMS, READERS, CASES = 5000, 14, 240
# Below these, a ratio would measure noise.
_FLOORS = {"seconds": 0.02, "megabytes": 10}


def measure() -> dict[str, Any]:
    usual, large = costs_at(1), costs_at(10)
    ratios = {
        f"{name}: {kind}": max(large[name][kind], floor) / max(usual[name][kind], floor)
        for name in usual
        for kind, floor in _FLOORS.items()
    }
    worst = sorted(ratios, key=lambda name: -ratios[name])[:10]
    return {
        "value": ratios[worst[0]],
        "unit": f"× at ten times the size ({worst[0]})",
        "worst": {name: ratios[name] for name in worst},
        "usual": usual,
        "large": large,
    }


def costs_at(scale: float) -> dict[str, dict[str, float]]:
    """The library and the number of cases grow; the number of readers stays."""
    with tempfile.TemporaryDirectory() as folder:
        home, sizes = Path(folder), {"exams": int(EXAMS * scale), "cases": int(CASES * scale)}
        keys = seed(home, {}, **sizes, readers=READERS, states=["draft", "read"])
        return call_inside(home, {}, "benchmarks.harness.touring.tour", **keys)
