"""The UEQ's usual figures. Intervals are Student's t, which holds for a few people too."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evaluation.figures import canvas
from evaluation.ueq.analysis import CATEGORIES, NEUTRAL_WITHIN, SCORES, Analysis, Summary
from evaluation.ueq.comparison import Comparison
from evaluation.ueq.reporting import Report

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_CATEGORY_COLOURS = ("#f7fbff", "#deebf7", "#c6dbef", "#9ecae1", "#6baed6")
_WIDTH = 7.5


def figures(report: Report) -> dict[str, Figure]:
    analysis = report.analysis
    drawn = {"scales": scale_figure(analysis)}
    if analysis.benchmark:
        drawn["benchmark"] = benchmark_figure(analysis)
    if report.comparison:
        drawn["comparison"] = comparison_figure(report.comparison)
    return drawn | {"items": item_figure(analysis), "distribution": distribution_figure(analysis)}


def item_figure(analysis: Analysis) -> Figure:
    figure, axes = _item_canvas(analysis)
    items = analysis.questionnaire.items
    for at, scale in enumerate(analysis.questionnaire.scales):
        own = {
            row: result.mean
            for row, (number, result) in enumerate(analysis.items.items())
            if items[number - 1].scale == scale
        }
        if own:
            colour = _COLOURS[at % len(_COLOURS)]
            axes.barh(list(own), list(own.values()), 0.7, color=colour, label=scale.capitalize())
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set(xlabel="Mean score", xlim=(-3, 3))
    figure.legend(loc="outside upper right", ncols=3, frameon=False)
    return figure


def distribution_figure(analysis: Analysis) -> Figure:
    figure, axes = _item_canvas(analysis)
    shares = np.array([100 * np.array(item.counts) / item.n for item in analysis.items.values()])
    starts, colours = shares.cumsum(axis=1) - shares, colormaps["RdBu"](np.linspace(0.1, 0.9, 7))
    for at, score in enumerate(SCORES):
        colour, label = (colours[at], f"{score:+}") if score else ("0.85", "0")
        axes.barh(range(len(shares)), shares[:, at], 0.7, starts[:, at], color=colour, label=label)
    axes.set(xlabel="Answers (%)", xlim=(0, 100))
    figure.legend(loc="outside upper right", ncols=len(SCORES), frameon=False, columnspacing=1)
    return figure


def scale_figure(analysis: Analysis) -> Figure:
    figure, axes = _scale_canvas(list(analysis.scales))
    axes.axhspan(-NEUTRAL_WITHIN, NEUTRAL_WITHIN, color="0.92", label="Neutral zone", zorder=0)
    _bars(axes, list(analysis.scales.values()), 0, 0.55, _COLOURS[5], "Mean, 95% CI")
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure


def benchmark_figure(analysis: Analysis) -> Figure:
    figure, axes = _scale_canvas(list(analysis.scales))
    borders = analysis.questionnaire.benchmarks[analysis.edition].borders
    edges = np.array([(-3, *borders[name], 3) for name in analysis.scales])
    scales, places = list(analysis.scales.values()), range(len(edges))
    for at, label in enumerate(CATEGORIES.values()):
        heights, colour = edges[:, at + 1] - edges[:, at], _CATEGORY_COLOURS[at]
        axes.bar(places, heights, 0.6, edges[:, at], color=colour, edgecolor="0.8", label=label)
    _intervals(axes, scales, 0)
    means = [scale.mean for scale in scales]
    axes.plot(places, means, "D", color="black", label="Mean, 95% CI", clip_on=False)
    axes.set(ylim=(max(-3, min(0, *means) - 1), 3))
    figure.legend(loc="outside upper center", ncols=6, frameon=False, fontsize=8, columnspacing=1)
    return figure


def comparison_figure(comparison: Comparison) -> Figure:
    figure, axes = _scale_canvas(list(comparison.scales))
    # A group's name is a user's text: dollars would start mathematics, and “_” would hide it.
    a, b = (" " + name.replace("$", r"\$") for name in comparison.names)
    _bars(axes, [each.a for each in comparison.scales.values()], -0.18, 0.34, _COLOURS[5], a)
    _bars(axes, [each.b for each in comparison.scales.values()], 0.18, 0.34, _COLOURS[4], b)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure


def _item_canvas(analysis: Analysis) -> tuple[Figure, Axes]:
    """Every row has its unfavourable word first, so that right is better throughout."""
    figure, axes = canvas(_WIDTH, 1.2 + 0.2 * len(analysis.items))
    labels = []
    for number in analysis.items:
        item = analysis.questionnaire.items[number - 1]
        labels.append(f"{item.right} / {item.left}" if item.reversed else str(item))
    axes.set_yticks(range(len(labels)), labels, fontsize=8)
    axes.set(ylim=(len(labels) - 0.4, -0.6))
    return figure, axes


def _scale_canvas(scales: Sequence[str]) -> tuple[Figure, Axes]:
    figure, axes = canvas(_WIDTH, 3.6)
    axes.set_xticks(range(len(scales)), [name.capitalize() for name in scales], fontsize=9)
    axes.set(ylabel="Scale score", ylim=(-3, 3))
    return figure, axes


def _bars(
    axes: Axes, results: Sequence[Summary], shift: float, width: float, colour: str, label: str
) -> None:
    means = [result.mean for result in results]
    axes.bar(np.arange(len(means)) + shift, means, width, color=colour, label=label)
    axes.axhline(0, color="black", linewidth=0.8)
    _intervals(axes, results, shift)


def _intervals(axes: Axes, results: Sequence[Summary], shift: float) -> None:
    for at, result in enumerate(results):
        if result.t_ci_low is not None and result.t_ci_high is not None:
            axes.plot([at + shift] * 2, [result.t_ci_low, result.t_ci_high], "k_-", linewidth=1)
