"""Figures, in colours that stay distinct with colour blindness (Okabe and Ito)."""

import base64
import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from numpy.typing import NDArray

from evaluation import mrmc
from evaluation.estimates import Estimate

_BLUE = "#0072b2"
_ARM_STYLES = ((_BLUE, "-"), ("#d55e00", "--"))
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center"}
_ABOVE: dict[str, Any] = {
    "loc": "lower center",
    "bbox_to_anchor": (0.5, 1),
    "ncols": 2,
    "frameon": False,
}


def reader_figure(analysis: mrmc.Analysis, arms: Sequence[str]) -> Figure:
    """A line per reader across the arms, with the reader average on top."""
    figure, axes = canvas(3, 3.5)
    labels = [arm[0].upper() + arm[1:] for arm in arms]
    for values in analysis.by_reader.values():
        own = [values.get(arm, np.nan) for arm in arms]
        (reader,) = axes.plot(labels, own, "o-", color="0.7", ms=4, lw=1)
    (mean,) = axes.plot(labels, [analysis.means[arm].estimate for arm in arms], "s-", c=_BLUE)
    axes.set(ylabel=analysis.label, xlim=(-0.4, len(arms) - 0.6))
    axes.legend([reader, mean], ["Reader", "Mean"], **_ABOVE)
    return figure


def difference_figure(differences: Mapping[str, Estimate], label: str) -> Figure:
    """A forest plot, whose last row is the whole."""
    figure, axes = canvas(6, 0.9 + 0.28 * len(differences))
    axes.axvline(0, color="0.7", linewidth=1)
    for row, each in enumerate(differences.values()):
        if each.ci_low is not None and each.ci_high is not None:
            axes.hlines(row, each.ci_low, each.ci_high, color="black", linewidth=1)
        axes.plot(each.estimate, row, "D" if row == len(differences) - 1 else "s", c=_BLUE, ms=5)
    names = [name[:50] for name in differences]
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set(xlabel=label, ylim=(len(names) - 0.5, -0.5))
    return figure


def time_figure(seconds: Mapping[str, NDArray]) -> Figure:
    """Each arm's distribution, on a logarithmic axis."""
    figure, axes = canvas(6, 2.6)
    everything = np.concatenate(list(seconds.values()))
    edges = np.geomspace(0.9 * everything.min(), 1.1 * everything.max(), 30)
    for (arm, own), (colour, dashes) in zip(seconds.items(), _ARM_STYLES, strict=False):
        shares = 100 * np.histogram(own, edges)[0] / len(own)
        label = f"{arm}, median {np.median(own):.1f} s"
        axes.stairs(shares, edges, color=colour, linestyle=dashes, linewidth=1.5, label=label)
    axes.set(xscale="log", xlabel="Seconds a case", ylabel="Reads (%)")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.legend(**_ABOVE)
    return figure


def change_figure(matrices: Mapping[str, pd.DataFrame]) -> Figure:
    """A panel per matrix of counts, with unassisted categories in rows and assisted in columns."""
    figure = Figure((3.3 * len(matrices), 3.4), layout="constrained")
    panels = figure.subplots(1, len(matrices), squeeze=False)[0]
    for axes, (title, matrix) in zip(panels, matrices.items(), strict=True):
        shades = np.sqrt(matrix.to_numpy() / matrix.to_numpy().max())
        axes.pcolormesh(shades, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=1)
        for (row, column), count in np.ndenumerate(matrix.to_numpy()):
            if count:
                colour = "white" if shades[row, column] > 0.6 else "black"
                axes.text(column + 0.5, row + 0.5, str(count), c=colour, size=7, **_CENTRED)
        middles = np.arange(len(matrix)) + 0.5
        axes.set_xticks(middles, list(matrix.columns))
        axes.set_yticks(middles, list(matrix.index))
        axes.set(xlabel="Assisted", ylabel="Unassisted")
        axes.set_title(title, size=10)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    return figure


def flow_figure(stages: Sequence[tuple[str, Sequence[str]]]) -> Figure:
    """A column of stages, each with what was lost on the way to the next."""
    gaps = [max(len(lost), 1) + 3.2 for _, lost in stages[:-1]]
    tops = np.cumsum([0, *gaps])
    figure = Figure((6.6, 0.17 * (tops[-1] + 3)))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(tops[-1] + 1.5, -1.5))
    axes.set_axis_off()
    box = {"boxstyle": "square,pad=0.5", "facecolor": "white", "linewidth": 0.8}
    arrow = {"arrowstyle": "-|>", "color": "black", "linewidth": 0.8, "shrinkA": 0, "shrinkB": 0}
    for at, (stage, lost) in enumerate(stages):
        axes.text(0.24, tops[at], stage, size=9, bbox=box, zorder=4, **_CENTRED)
        if at == len(gaps):
            break
        axes.annotate("", (0.24, tops[at + 1] - 0.85), (0.24, tops[at]), arrowprops=arrow)
        if lost:
            middle = tops[at] + gaps[at] / 2
            axes.annotate("", (0.49, middle), (0.24, middle), arrowprops=arrow)
            axes.text(0.5, middle, "\n".join(lost), size=8.5, va="center", bbox=box)
    return figure


def as_svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()


def svg_address(svg: bytes) -> str:
    """For an `img`. Inline SVG would need inline styles, which a strict page forbids."""
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def canvas(width_inches: float, height_inches: float) -> tuple[Figure, Axes]:
    figure = Figure((width_inches, height_inches), layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes
