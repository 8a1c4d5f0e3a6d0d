"""Figures, in colours that stay distinct with colour blindness (Okabe and Ito)."""

import io
from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evaluation import mrmc, ueq
from evaluation.mrmc.roc import Curve

_ARM_STYLES = (("#0072b2", "-"), ("#d55e00", "--"), ("#009e73", "-."), ("#cc79a7", ":"))
_CATEGORY_COLOURS = ("#f7fbff", "#deebf7", "#c6dbef", "#9ecae1", "#6baed6")


def roc_figure(curves: Mapping[str, Curve]) -> Figure:
    figure, axes = _canvas(4, 4)
    axes.plot([0, 1], [0, 1], color="0.8", linewidth=1)
    for at, (arm, (fpr, tpr)) in enumerate(curves.items()):
        colour, dashes = _ARM_STYLES[at % len(_ARM_STYLES)]
        axes.plot(fpr, tpr, dashes, color=colour, label=arm.capitalize(), clip_on=False)
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity", xlim=(0, 1), ylim=(0, 1))
    axes.legend(loc="lower right", frameon=False)
    return figure


def reader_figure(analysis: mrmc.Analysis, arms: list[str]) -> Figure:
    """A line per reader across the arms, with the reader average on top."""
    figure, axes = _canvas(3.2, 4)
    labels = [arm.capitalize() for arm in arms]
    for values in analysis.by_reader.values():
        (reader,) = axes.plot(labels, [values[arm] for arm in arms], "o-", color="0.7", ms=4, lw=1)
    (mean,) = axes.plot(labels, [analysis.means[arm].estimate for arm in arms], "s-", c="#0072b2")
    axes.set(ylabel=analysis.label, xlim=(-0.4, len(arms) - 0.6))
    figure.legend(
        [reader, mean], ["Reader", "Mean"], loc="outside upper center", ncols=2, frameon=False
    )
    return figure


def ueq_benchmark_figure(analysis: ueq.Analysis) -> Figure:
    figure, axes = _canvas(8.5, 3.6)
    scales = list(analysis.scales.values())
    names = [name.capitalize() for name in analysis.scales]
    edges = [(-3, *analysis.benchmark.borders[name], 3) for name in analysis.scales]
    for at, label in enumerate(ueq.CATEGORIES.values()):
        bottoms = [edge[at] for edge in edges]
        heights = [edge[at + 1] - edge[at] for edge in edges]
        colour = _CATEGORY_COLOURS[at]
        axes.bar(names, heights, 0.6, bottoms, color=colour, edgecolor="0.8", label=label)
    for name, scale in zip(names, scales, strict=True):
        if scale.t_ci_low is not None and scale.t_ci_high is not None:
            axes.plot([name, name], [scale.t_ci_low, scale.t_ci_high], color="black", linewidth=1)
    axes.plot(names, [scale.mean for scale in scales], "D", color="black", label="Mean, 95% CI")
    axes.set(ylabel="Scale score", ylim=(max(-3, min(0, *(s.mean for s in scales)) - 1), 3))
    axes.tick_params(axis="x", labelsize=9)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, reverse=True)
    return figure


def as_svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()


def _canvas(width_inches: float, height_inches: float) -> tuple[Figure, Axes]:
    figure = Figure((width_inches, height_inches), layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes
