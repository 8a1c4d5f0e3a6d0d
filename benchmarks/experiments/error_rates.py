"""Type I error and coverage of the default analysis in each design, as Markdown tables."""

import sys
from dataclasses import replace
from itertools import count, product
from typing import Any

import numpy as np
import pandas as pd

from evaluation import mrmc

Size = tuple[int, int, int]
"""Readers, cancers and other cases."""

STUDIES = 10_000
SIZES = ((4, 20, 20), (6, 80, 80), (14, 80, 160))
FIGURES = ("auc", "sensitivity", "time")
DESIGNS = {
    "Crossover": ("crossed", 0.7),
    "Sequential": ("crossed", 0.95),
    "Split-plot crossover": ("blocks", 0.7),
    "Split-plot sequential": ("blocks", 0.95),
    "Separate cases": ("separate", 0.7),
    "Standalone AI": ("one arm", 0.7),
    "Split-plot standalone AI": ("one arm in blocks", 0.7),
}
"""Who reads what, and the correlation between arms."""


def schedule(layout: str, readers: int, cancers: int, others: int) -> pd.DataFrame:
    arms = 1 if "one arm" in layout else 2
    arm, reader, case = np.indices((arms, readers, cancers + others)).reshape(3, -1)
    rows = pd.DataFrame({"reader": reader, "arm": arm, "case": case, "truth": case < cancers})
    if "blocks" in layout:
        return rows[case % 2 == reader % 2]
    return rows[case % 2 == arm] if layout == "separate" else rows


def main() -> None:
    seeds = count()

    def simulated(design: str, size: Size, fom: str, **changes: Any) -> mrmc.SimulatedPower:
        layout, correlation = DESIGNS[design]
        assumed = replace(mrmc.DEFAULT_ASSUMPTIONS[fom], arm_correlation=correlation, **changes)
        rows = schedule(layout, *size)
        return mrmc.simulate_power(rows, assumed, fom, studies=STUDIES, seed=next(seeds))

    def usual(design: str, size: Size, fom: str) -> str:
        null, gain = simulated(design, size, fom, gain=0), simulated(design, size, fom)
        return f"{null.power:.3f} / {gain.coverage:.3f}"

    def extreme(design: str, fom: str) -> str:
        spread = mrmc.DEFAULT_ASSUMPTIONS[fom].gain_sd
        nulls = (simulated(design, SIZES[1], fom, gain=0, gain_sd=x * spread) for x in (0, 3))
        return " / ".join(f"{each.power:.3f}" for each in nulls)

    _write_header("Design", "Readers × cases")
    for design, size in product(DESIGNS, SIZES):
        cells = (usual(design, size, fom) if _has(design, fom) else "–" for fom in FIGURES)
        _write_row([design, "{} × {}+{}".format(*size), *cells])
    _write_header("Design")
    for design in DESIGNS:
        _write_row([design, *(extreme(design, f) if _has(design, f) else "–" for f in FIGURES)])


def _has(design: str, fom: str) -> bool:
    return fom != "time" or "one arm" not in DESIGNS[design][0]


def _write_header(*first: str) -> None:
    headings = [*first, "AUC", "Sensitivity", "Time"]
    sys.stdout.write("\n")
    _write_row(headings)
    _write_row(["---"] * len(headings))


def _write_row(cells: list[str]) -> None:
    sys.stdout.write(f"| {' | '.join(cells)} |\n")


if __name__ == "__main__":
    main()
