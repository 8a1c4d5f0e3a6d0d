"""The figures of merit on offer, and how each is measured from reads."""

from dataclasses import dataclass
from math import inf
from typing import Literal

import numpy as np
import pandas as pd

from evaluation.errors import InputError, NotEstimableError
from evaluation.mrmc import merit
from evaluation.mrmc.binormal import binormal_auc
from evaluation.mrmc.checks import require_choice
from evaluation.mrmc.froc import Targets
from evaluation.mrmc.reads import Floats, Reads
from evaluation.mrmc.tally import Tally


@dataclass(frozen=True)
class FigureOfMerit:
    label: str
    needs: Literal["ranks", "threshold", "seconds", "marks"]
    higher_is_better: bool = True
    is_u_statistic: bool = False
    bounds: tuple[float, float] = (0.0, 1.0)

    @property
    def column(self) -> str:
        return "seconds" if self.needs == "seconds" else "rating"


FIGURES_OF_MERIT = {
    "auc": FigureOfMerit("AUC", "ranks", is_u_statistic=True),
    "accuracy": FigureOfMerit("Accuracy", "threshold", is_u_statistic=True),
    "sensitivity": FigureOfMerit("Sensitivity", "threshold", is_u_statistic=True),
    "specificity": FigureOfMerit("Specificity", "threshold", is_u_statistic=True),
    "time": FigureOfMerit("Reading time (s)", "seconds", higher_is_better=False, bounds=(0.0, inf)),
    "log_time": FigureOfMerit(
        "Log reading time", "seconds", higher_is_better=False, bounds=(-inf, inf)
    ),
    "recall_rate": FigureOfMerit(
        "Recall rate", "threshold", higher_is_better=False, is_u_statistic=True
    ),
    "ppv": FigureOfMerit("PPV", "threshold"),
    "npv": FigureOfMerit("NPV", "threshold"),
    "partial_auc": FigureOfMerit("Partial AUC", "ranks"),
    "sensitivity_at_specificity": FigureOfMerit("Sensitivity at a specificity", "ranks"),
    "binormal_auc": FigureOfMerit("Binormal AUC", "ranks"),
    "afroc": FigureOfMerit("AFROC area", "marks"),
    "wafroc": FigureOfMerit("wAFROC area", "marks"),
}
AT_A_SPECIFICITY = {
    "partial_auc": merit.partial_auc,
    "sensitivity_at_specificity": merit.sensitivity_at,
}


def figure_of_merit(fom: str) -> FigureOfMerit:
    require_choice("figure of merit", fom, FIGURES_OF_MERIT)
    return FIGURES_OF_MERIT[fom]


@dataclass(frozen=True)
class Measured:
    reads: Reads
    """Those that the figure rests on."""
    merit: merit.Merit
    notes: list[str]
    scores: Floats | None = None
    """Each read's score, where the figure is their mean."""


def measure_ranks(reads: Reads, fom: str, specificity: float) -> Measured:
    tally = Tally.of(reads.values, reads.truth)
    if fom in AT_A_SPECIFICITY:
        return Measured(reads, AT_A_SPECIFICITY[fom](tally, specificity), [])
    if fom == "auc":
        return Measured(reads, merit.tallied_auc(tally), [])
    fitted = binormal_auc(tally)
    degenerate = np.isin(fitted.values, (0, 1)).sum()
    note = f"Fits with no operating point inside ROC space, whose area is 1 or 0: {degenerate}."
    return Measured(reads, fitted, [note] if degenerate else [])


def measure_calls(reads: Reads, fom: str, threshold: float | None) -> Measured:
    if threshold is None:
        raise InputError(f"{FIGURES_OF_MERIT[fom].label} needs a threshold for a positive read.")
    notes = []
    if incomplete := np.isinf(reads.values).sum():
        notes.append(f"BI-RADS 0, counted as positive: {incomplete}.")
    if fom in ("sensitivity", "specificity"):
        reads = reads.of_cases(reads.truth == (fom == "sensitivity"))
    positive, counted = reads.values >= threshold, reads.present
    if fom in ("ppv", "npv"):
        counted &= positive == (fom == "ppv")
    scores = np.where(
        counted, positive if fom == "recall_rate" else positive == reads.truth, np.nan
    )
    return Measured(reads, merit.mean(scores), notes, scores)


def measure_time(reads: Reads, fom: str) -> Measured:
    trusted, notes = reads.without_interrupted(), []
    if reads.interrupted.any():
        dropped = (reads.present & ~trusted.present).sum(axis=(1, 2))
        counts = ", ".join(f"{n} in {arm}" for arm, n in zip(reads.arms, dropped, strict=True))
        notes.append(f"Interrupted reads and their pairs, left out of time: {counts}.")
    if fom == "time":
        return Measured(trusted, merit.mean(trusted.values), notes)
    if (trusted.values == 0).any():
        raise NotEstimableError("A reading time of zero has no logarithm. Use the mean time.")
    return Measured(trusted, merit.mean(np.log(trusted.values)), notes)


def measure_marks(
    reads: Reads, fom: str, marks: pd.DataFrame | None, lesions: pd.DataFrame | None
) -> Measured:
    if marks is None or lesions is None or lesions.empty:
        label = FIGURES_OF_MERIT[fom].label
        raise NotEstimableError(f"The {label} needs the readers’ marks and the cases’ lesions.")
    targets = Targets.of(reads, marks, lesions)
    measured = (targets if fom == "wafroc" else targets.unweighted()).merit()
    return Measured(targets.reads, measured, targets.notes)
