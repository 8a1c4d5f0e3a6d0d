"""Figures of an analysis and of a plan."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evaluation.estimates import Estimate
from evaluation.mrmc.results import Analysis
from evaluation.mrmc.roc import Curve

MAX_READERS_SHOWN = 40

# Okabe and Ito's colours stay distinct with colour blindness.
_ARM_STYLES = (
    ("#0072b2", "o", "-"),
    ("#d55e00", "s", "--"),
    ("#009e73", "^", "-."),
    ("#cc79a7", "D", ":"),
    ("#e69f00", "v", "-"),
    ("#56b4e9", "P", "--"),
)


def forest_figure(analysis: Analysis) -> Figure:
    """A row for each reader and one for the average; with two arms, their difference beside it."""
    readers = list(analysis.reader_estimates)
    if len(readers) > MAX_READERS_SHOWN:
        readers = []
    rows = [*(analysis.reader_estimates[reader] for reader in readers), analysis.means]
    arms, has_difference = list(analysis.means), len(analysis.differences) == 1
    height = 1.3 + len(rows) * (0.1 + 0.08 * min(len(arms), 6))
    figure = Figure((5.9 if has_difference else 5, height), layout="constrained")
    panels = figure.subplots(1, 1 + has_difference, sharey=True, squeeze=False)[0]
    for at, arm in enumerate(arms):
        offset = 0.6 * (at + 0.5) / len(arms) - 0.3
        points = {row + offset: each[arm] for row, each in enumerate(rows) if arm in each}
        _draw(panels[0], points, *_ARM_STYLES[at % len(_ARM_STYLES)][:2])
    panels[0].set(xlabel=analysis.label, ylim=(len(rows) - 0.4, -0.6))
    panels[0].set_yticks(range(len(rows)), [*map(_literal, readers), "Average"])
    panels[0].get_yticklabels()[-1].set_fontweight("bold")
    figure.legend(
        panels[0].lines,
        list(map(_literal, arms)),
        loc="outside upper center",
        ncols=4,
        frameon=False,
    )
    if has_difference:
        (difference,) = analysis.differences
        own = difference.by_reader
        points = {float(row): own[name] for row, name in enumerate(readers) if name in own}
        panels[1].axvline(0, color="0.7", linewidth=1)
        _draw(panels[1], points | {len(readers): difference.test}, "black", "o")
        panels[1].set(xlabel=_literal(f"{difference.a} minus {difference.b}"))
    for axes in panels:
        axes.locator_params(axis="x", nbins=4)
        axes.spines[["top", "right"]].set_visible(False)
        axes.axhspan(len(readers) - 0.5, len(rows) - 0.4, color="0.94", zorder=0)
    return figure


def roc_figure(curves: Mapping[str, Curve]) -> Figure:
    """The curves that `average_roc` gives."""
    figure = Figure((3.5, 3.5), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="0.8", linewidth=1)
    lines = [
        axes.plot(*curve, color=colour, linestyle=dashes, clip_on=False)[0]
        for curve, (colour, _, dashes) in zip(curves.values(), cycle(_ARM_STYLES))
    ]
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity", xlim=(0, 1), ylim=(0, 1))
    axes.legend(lines, list(map(_literal, curves)), loc="lower right", frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def power_figure(power: pd.DataFrame, target: float, unit: str) -> Figure:
    """A cell for each number of readers and of cases, dark where it reaches the target."""
    figure = Figure((7, 1.1 + 0.36 * len(power)), layout="constrained")
    axes = figure.subplots()
    values = power.to_numpy()
    reached = values >= target
    shade = np.where(reached, 0.6 + 0.3 * values, 0.3 * values)
    axes.pcolormesh(shade, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=1.5)
    for (row, column), value in np.ndenumerate(values):
        # Rounded down, so that no cell seems to reach a target that it misses.
        label = f"{min(int(100 * value), 99)}"
        colour, weight = ("white", "bold") if reached[row, column] else ("black", "normal")
        axes.text(column + 0.5, row + 0.5, label, ha="center", va="center", c=colour, weight=weight)
    axes.set_xticks(np.arange(power.shape[1]) + 0.5, [f"{cases:,}" for cases in power.columns])
    axes.set_yticks(np.arange(len(power)) + 0.5, list(map(str, power.index)))
    axes.set(xlabel=unit.capitalize(), ylabel="Readers")
    axes.set_title(f"Power (%); dark cells reach {target:.0%}", fontsize=10)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure


def _draw(axes: Axes, points: dict[float, Estimate], colour: str, marker: str) -> None:
    spans = [(at, each.ci_low, each.ci_high) for at, each in points.items() if not each.reason]
    if spans:
        rows, lows, highs = zip(*spans, strict=True)
        axes.hlines(rows, lows, highs, color=colour, linewidth=1)
    axes.plot([each.estimate for each in points.values()], list(points), marker, c=colour, ms=4)


def _literal(name: str) -> str:
    """Matplotlib would read text between dollar signs as mathematics."""
    return name[:60].replace("$", r"\$")
