"""Type I error and coverage of the default analysis in each design, as a Markdown table."""

import sys
from dataclasses import replace
from itertools import count, product

import numpy as np
import pandas as pd

from evaluation import mrmc

STUDIES = 10_000
SIZES = ((4, 20, 20), (6, 80, 80), (14, 80, 160))
"""Readers, cancers and other cases."""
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
    sys.stdout.write(
        "| Design | Readers × cases | AUC | Sensitivity | Time |\n" + "|---" * 5 + "|\n"
    )
    for (name, (layout, correlation)), size in product(DESIGNS.items(), SIZES):
        cells = [name, "{} × {}+{}".format(*size)]
        for fom in FIGURES:
            if fom == "time" and "one arm" in layout:
                cells.append("–")
                continue
            usual = replace(mrmc.DEFAULT_ASSUMPTIONS[fom], arm_correlation=correlation)
            null, gain = (
                mrmc.simulate_power(
                    schedule(layout, *size), assumed, fom, studies=STUDIES, seed=next(seeds)
                )
                for assumed in (replace(usual, gain=0), usual)
            )
            cells.append(f"{null.power:.3f} / {gain.coverage:.3f}")
        sys.stdout.write(f"| {' | '.join(cells)} |\n")


if __name__ == "__main__":
    main()
