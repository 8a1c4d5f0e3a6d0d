"""A model's facts and figures, for pages and commands."""

from collections.abc import Iterable, Sequence
from statistics import fmean, stdev
from typing import Any

from evaluation.metrics import MEASURES
from inference.run import Curve
from readerstudy.ai.models import AiModel, Part

STAGE_COLUMNS = {
    **{
        n: MEASURES[n]
        for n in ("accuracy", "sensitivity", "specificity", "precision", "npv", "auc")
    },
    "routed_home": "To own expert",
}
NO_FIGURE = "–"


def describe_model(model: AiModel) -> dict[str, Any]:
    return {
        "name": model.name,
        "family": model.family,
        "validation_aucs": model.validation_aucs,
        "test_performance": model.test_performance,
        "folds": [fold.test_performance for fold in model.folds.order_by("pk")],
        "over_folds": over_folds(model),
        "stages": model.stages,
        "notes": notes(model),
    }


def over_folds(model: AiModel) -> dict[str, dict[str, float]]:
    """Each figure's mean and SD, if every fold could be measured."""
    folds = [fold.test_performance for fold in model.folds.all()]
    if not folds or None in folds:
        return {}
    return {
        name: {"mean": fmean(values), "sd": stdev(values)}
        for name in ("auc", "accuracy", "sensitivity", "specificity")
        for values in [[fold[name] for fold in folds if fold]]
    }


def named_parts(model: AiModel) -> dict[str, Part]:
    """With those of its folds."""
    return {
        part.name if member == model else f"Fold {number}, {part}": part
        for number, member in enumerate(model.members(), 1)
        for part in member.parts.select_related("job")
    }


def notes(model: AiModel) -> list[str]:
    return list(dict.fromkeys(n for part in named_parts(model).values() for n in part.notes))


def loss_curves(model: AiModel) -> dict[str, Curve]:
    parts = named_parts(model)
    return {
        f"{name}: {network}" if len(parts) > 1 else network: curve
        for name, part in parts.items()
        for network, curve in part.curves.items()
    }


def stage_rows(model: AiModel) -> list[list[str]]:
    """With a header row."""
    return [
        ["Trained on", "Tested on", "Breasts", *STAGE_COLUMNS.values()],
        *(
            [" + ".join(stage["trained_on"]), stage["tested_on"], str(stage["cases"])]
            + [figure(stage[name]) for name in STAGE_COLUMNS]
            for stage in model.stages
        ),
    ]


def model_text(model: AiModel) -> str:
    lines = [f"“{model}” is ready.", *notes(model)]
    if held_out := model.test_performance:
        lines.append(
            "On {cases} held-out breasts, {malignant} of them malignant: AUC {auc:.3f}, "
            "sensitivity {sensitivity:.3f}, specificity {specificity:.3f}.".format(**held_out)
        )
    if spread := over_folds(model):
        lines.append("AUC over the folds: {mean:.3f} ± {sd:.3f}.".format(**spread["auc"]))
    if model.stages:
        lines += ["", as_text(stage_rows(model))]
    return "\n".join(lines)


def figure(value: float | None, digits: int = 3) -> str:
    return NO_FIGURE if value is None else f"{value:.{digits}f}"


def as_text(rows: Sequence[Iterable[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
