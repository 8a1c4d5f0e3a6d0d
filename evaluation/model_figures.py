"""Plots of models: their curves, calibration, confusion and training losses."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evaluation.metrics import Outcomes

# Okabe and Ito's, which stay distinct with colour blindness.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ("-", "--", "-.", ":")
_UNIT = (0, 1)
_PANELS_ACROSS = 3

Line = tuple[Any, Any]


def roc_figure(models: Mapping[str, Outcomes]) -> Figure:
    lines = {}
    for name, outcomes in models.items():
        hits, alarms = outcomes.counts_by_threshold(np.ones(len(outcomes.truth)))
        lines[name] = (alarms / alarms[-1], hits / hits[-1])
    return _plot(lines, "1 − specificity", "Sensitivity", chance=(_UNIT, _UNIT))


def precision_recall_figure(models: Mapping[str, Outcomes]) -> Figure:
    lines, prevalence = {}, next(iter(models.values())).truth.mean()
    for name, outcomes in models.items():
        hits, alarms = outcomes.counts_by_threshold(np.ones(len(outcomes.truth)))
        precision = hits[1:] / (hits + alarms)[1:]
        lines[name] = (hits / hits[-1], np.insert(precision, 0, precision[0]))
    chance = (_UNIT, (prevalence, prevalence))
    return _plot(lines, "Sensitivity", "Precision", chance=chance, drawstyle="steps-pre")


def calibration_figure(models: Mapping[str, Outcomes]) -> Figure:
    lines: dict[str, Line | None] = dict.fromkeys(models)
    for name, outcomes in models.items():
        if outcomes.are_probabilities:
            cases, expected, observed = outcomes.calibration(np.ones(len(outcomes.truth)))
            filled = cases > 0
            lines[name] = (expected[filled] / cases[filled], observed[filled] / cases[filled])
    return _plot(lines, "Probability given", "Share malignant", chance=(_UNIT, _UNIT), marker="o")


def froc_figure(curves: Mapping[str, Line | None], widest: float) -> Figure:
    labels = ("False marks an image", "Share of lesions found")
    return _plot(curves, *labels, widest=widest, drawstyle="steps-post", clip_on=True)


def confusion_figure(models: Mapping[str, Outcomes]) -> Figure:
    figure, panels = _panels(list(models), 3.2, 2.6)
    for axes, outcomes in zip(panels, models.values(), strict=True):
        counts = outcomes.confusion(np.ones(len(outcomes.truth)))
        shares = counts / counts.sum(axis=1, keepdims=True)
        axes.pcolormesh([-0.5, 0.5, 1.5], [-0.5, 0.5, 1.5], shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), count in np.ndenumerate(counts):
            share = shares[row, column]
            colour = "white" if share > 0.6 else "black"
            axes.text(column, row, f"{count:.0f}\n{share:.0%}", ha="center", va="center", c=colour)
        axes.set_xticks(_UNIT, ["Not suspicious", "Suspicious"], fontsize=9)
        axes.set_yticks(_UNIT, ["Other", "Malignant"], rotation=90, va="center", fontsize=9)
    return figure


def loss_figure(curves: Mapping[str, Mapping[str, Sequence[float]]]) -> Figure:
    """A panel per network, with a line for each kind of loss."""
    figure, panels = _panels(list(curves), 3.4, 2.6)
    for axes, curve in zip(panels, curves.values(), strict=True):
        for at, (kind, losses) in enumerate(curve.items()):
            if losses:
                epochs = range(1, len(losses) + 1)
                axes.plot(epochs, losses, marker=".", label=kind.capitalize(), **_style(at))
        axes.set(xlabel="Epoch", ylabel="Loss", ylim=(0, None))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        axes.legend(frameon=False, fontsize=9)
    return figure


def _plot(
    lines: Mapping[str, Line | None],
    x_label: str,
    y_label: str,
    *,
    chance: Line | None = None,
    widest: float = 1,
    **style: Any,
) -> Figure:
    """A model with no line keeps its place, so that colours agree between plots."""
    figure, (axes,) = _panels([""], 3.4, 3.4 + 0.2 * len(lines))
    if chance:
        axes.plot(*chance, color="0.8", linewidth=1)
    style.setdefault("clip_on", False)
    drawn = {
        _literal(name): axes.plot(*line, ms=4, **_style(at) | style)[0]
        for at, (name, line) in enumerate(lines.items())
        if line is not None
    }
    axes.set(xlabel=x_label, ylabel=y_label, xlim=(0, widest), ylim=_UNIT, box_aspect=1)
    figure.legend(drawn.values(), drawn, loc="outside lower center", frameon=False, fontsize=9)
    return figure


def _panels(titles: Sequence[str], width: float, height: float) -> tuple[Figure, list[Axes]]:
    across = min(len(titles), _PANELS_ACROSS)
    down = -(-len(titles) // across)
    figure = Figure((across * width, down * height), layout="constrained")
    panels = [figure.add_subplot(down, across, at + 1) for at in range(len(titles))]
    for axes, title in zip(panels, titles, strict=True):
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_title(_literal(title), fontsize=10, wrap=True)
    return figure, panels


def _style(at: int) -> dict[str, Any]:
    return {"color": _COLOURS[at % len(_COLOURS)], "linestyle": _DASHES[at % len(_DASHES)]}


def _literal(name: str) -> str:
    """Matplotlib would read a user's dollar signs as mathematics."""
    return name.replace("$", r"\$")
