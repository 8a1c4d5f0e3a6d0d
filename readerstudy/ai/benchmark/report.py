"""A finished benchmark as tables and plots, the same for the page and the command."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from evaluation import model_figures
from evaluation.detection import FALSE_MARK_RATES
from evaluation.estimates import format_p
from evaluation.metrics import MEASURES, Outcomes
from evaluation.resources import read_fixture
from readerstudy.ai.benchmark.cases import MARKED_LESIONS
from readerstudy.ai.models import Benchmark
from readerstudy.ai.reports import NO_FIGURE, as_text, figure

Result = Mapping[str, Any]

_MARK_MEASURES = {
    "found": "Found",
    "false_marks": "False marks an image",
    "precision": "Precision",
    **{f"found_at_{rate}": f"Found at {rate} false" for rate in FALSE_MARK_RATES},
    "average_precision": "Average precision",
}
_OUTLINE_MEASURES = {
    "dice": "Dice",
    "iou": "IoU",
    "hd95_mm": "HD95 (mm)",
    "pixel_sensitivity": "Pixel sensitivity",
    "pixel_specificity": "Pixel specificity",
}
_SUBGROUP_MEASURES = {name: MEASURES[name] for name in ("auc", "sensitivity", "specificity")}


class Cell(NamedTuple):
    text: str
    detail: str = ""


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[Cell]]
    note: str = ""
    labels: int = 1
    """How many columns name the row, before the numbers."""


def summary(benchmark: Benchmark) -> str:
    result = benchmark.result or {}
    text = f"{result['cases']} {benchmark.unit}s of {result['patients']} patients"
    text += f", {result['malignant']} of them malignant."
    if result["seen"]:
        text += f" Left out because a model was trained on the patient: {result['seen']}."
    if result["failed"]:
        whose = ", ".join(f"{m['name']} {m['failed']}" for m in result["models"] if m["failed"])
        text += f" Left out for all because a model gave no score: {result['failed']} ({whose})."
    return text


def tables(result: Result) -> list[Table]:
    every = [*_performance(result), *_lesions(result), _folds(result), *_context(result)]
    return [table for table in every if table.rows]


def as_plain_text(benchmark: Benchmark) -> str:
    blocks = [summary(benchmark)]
    for table in tables(benchmark.result or {}):
        rows = [[f"{c.text} ({c.detail})" if c.detail else c.text for c in r] for r in table.rows]
        blocks.append(f"{table.title}\n{as_text([table.header, *rows])}\n{table.note}")
    return "\n\n".join(blocks)


def plots(result: Result) -> dict[str, tuple[str, Callable[[], Figure]]]:
    """A title and a way to draw it, by file name."""
    models = result["models"]
    outcomes = {
        m["name"]: Outcomes.of(
            result["truth"], m["scores"], m["positive"], are_probabilities=m["are_probabilities"]
        )
        for m in models
    }
    found = {
        "roc": ("ROC curves", lambda: model_figures.roc_figure(outcomes)),
        "pr": ("Precision and recall", lambda: model_figures.precision_recall_figure(outcomes)),
    }
    if any(model["are_probabilities"] for model in models):
        found["calibration"] = ("Calibration", lambda: model_figures.calibration_figure(outcomes))
    if any(model["froc"] for model in models):
        curves, widest = {m["name"]: m["froc"] for m in models}, max(FALSE_MARK_RATES)
        found["froc"] = ("FROC curves", lambda: model_figures.froc_figure(curves, widest))
    found["confusion"] = ("Confusion matrices", lambda: model_figures.confusion_figure(outcomes))
    return found


def _performance(result: Result) -> Iterator[Table]:
    note = (
        "95% intervals come from 2,000 resamples of patients. Decisions use each model’s own "
        "threshold. Accuracy, precision, NPV and F1 hold only at this share of cancers. A dash has "
        "no basis: no case in its denominator, or a score that is not a probability."
    )
    if not all(model["is_verified"] for model in result["models"]):
        note += " An unverified model may have been trained on these patients."
    rows = [[_name(m), *_cells(m["measures"], MEASURES)] for m in result["models"]]
    yield Table("Performance", ["Model", *MEASURES.values()], rows, note)
    yield Table(
        "Differences in AUC",
        ["Model", "Less", "Difference", "p"],
        [
            [Cell(d["a"]), Cell(d["b"]), _cell(d), Cell(_p_value(d), d["reason"] or "")]
            for d in result["differences"]
        ],
        "DeLong’s test, allowing for several cases a patient. The p values are not adjusted.",
        labels=2,
    )


def _lesions(result: Result) -> Iterator[Table]:
    def rows(section: str, measures: Mapping[str, str]) -> list[list[Cell]]:
        return [
            [
                Cell(model["name"], name.partition(": ")[2]),
                Cell(str(model["lesion_counts"][name])),
                *_cells(own, measures),
            ]
            for model in result["models"]
            for name, own in sorted(model["lesions"].items())
            if name.startswith(section)
        ]

    yield Table(
        "Heatmaps",
        ["Model", "Images with a marked cancer", "Peak inside its box"],
        rows("heatmaps", {"peak_in_box": ""}),
    )
    yield Table(
        "Marks",
        ["Model", "Cancers", *_MARK_MEASURES.values()],
        rows("marks", _MARK_MEASURES),
        "A mark finds a cancer if its centre lies in the cancer’s box. Any other mark is false, on "
        "a benign lesion too. Images of a malignant breast with no marked cancer are left out.",
    )
    yield Table(
        "Outlines",
        ["Model", "Images", *_OUTLINE_MEASURES.values()],
        rows("outlines", _OUTLINE_MEASURES),
        "Means over whole images whose lesions are outlined masses; a miss scores 0. HD95 needs a "
        "pixel spacing and a contour. Against drawn circles, these are only a proxy.",
    )


def _folds(result: Result) -> Table:
    marked = [g for g in result["subgroups"] if (g["attribute"], g["value"]) == MARKED_LESIONS]
    spreads: dict[str, dict[int, Result]] = defaultdict(dict)
    for at, model in enumerate(result["models"]):
        sections = [
            (model["measures"], MEASURES),
            *((group["models"][at], {"auc": "AUC among marked lesions"}) for group in marked),
            (model["lesions"].get("marks", {}), _MARK_MEASURES | {"precision": "Marks’ precision"}),
            (model["lesions"].get("outlines", {}), _OUTLINE_MEASURES),
        ]
        for estimates, measures in sections:
            for name, label in measures.items():
                if spread := (estimates.get(name) or {}).get("over_folds"):
                    spreads[label][at] = spread
    columns = sorted({at for own in spreads.values() for at in own})
    return Table(
        "Mean ± SD over the folds",
        ["Figure", *(result["models"][at]["name"] for at in columns)],
        [
            [Cell(label), *(_spread(own.get(at)) for at in columns)]
            for label, own in spreads.items()
        ],
        "Each fold is measured on its own test patients; the other tables pool them. A figure is "
        "given only if every fold has a basis for it.",
    )


def _context(result: Result) -> Iterator[Table]:
    yield Table(
        "Subgroups",
        ["Subgroup", "Model", *_SUBGROUP_MEASURES.values()],
        [
            [label, Cell(model["name"]), *_cells(group["models"][at], _SUBGROUP_MEASURES)]
            for group in result["subgroups"]
            for at, model in enumerate(result["models"])
            for label in [Cell("") if at else _subgroup(group)]
        ],
        "Exploratory: small groups give wide intervals.",
        labels=2,
    )
    yield Table(
        "Cost of one breast",
        ["Model", "Seconds", "Parameters (millions)", "GFLOP", "Peak memory (MB)"],
        [_cost(model["name"], model["cost"]) for model in result["models"] if model["cost"]],
        "From pixels in memory to the whole output, in fp32, on the worker that ran the benchmark.",
    )
    published = read_fixture("published_models")["results"]
    measures = {
        name: label
        for name, label in (MEASURES | _OUTLINE_MEASURES).items()
        if any(name in each["figures"] for each in published)
    }
    yield Table(
        "Published on other data",
        ["Model", *measures.values()],
        [
            [Cell(each["model"], each["data"])]
            + [Cell(figure(each["figures"].get(name))) for name in measures]
            for each in published
        ],
        "The papers’ own figures, on other patients and with far more training data. They are not "
        "comparable with those above. The cascade’s are per mass.",
    )


def _name(model: Result) -> Cell:
    return Cell(model["name"], "" if model["is_verified"] else "unverified")


def _subgroup(group: Result) -> Cell:
    return Cell(
        "{attribute}: {value}".format(**group), "{malignant} of {cases} malignant".format(**group)
    )


def _p_value(difference: Result) -> str:
    return NO_FIGURE if difference["p"] is None else format_p(difference["p"])


def _spread(spread: Result | None) -> Cell:
    return Cell("{mean:.3f} ± {sd:.3f}".format(**spread) if spread else NO_FIGURE)


def _cost(name: str, cost: Result) -> list[Cell]:
    units = {"parameters": 1e6, "flops": 1e9, "peak_bytes": 1e6}
    return [
        Cell(name, f"{cost['device'].upper()}, {cost['views']} of 2 views"),
        Cell(figure(cost["seconds"])),
        *(Cell(figure(cost[key] and cost[key] / unit, 1)) for key, unit in units.items()),
    ]


def _cells(estimates: Result, measures: Mapping[str, str]) -> list[Cell]:
    return [_cell(estimates.get(name)) for name in measures]


def _cell(estimate: Result | None) -> Cell:
    if estimate is None:
        return Cell(NO_FIGURE)
    if estimate["ci_low"] is None:
        return Cell(figure(estimate["estimate"]), "no interval")
    return Cell(figure(estimate["estimate"]), "{ci_low:.2f} to {ci_high:.2f}".format(**estimate))
