"""How well a model's output matches the truth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evaluation.errors import NotEstimableError
from evaluation.mrmc.merit import auc, ratio

Floats = NDArray[np.float64]

MEASURES = {
    "auc": "AUC",
    "pr_auc": "PR-AUC",
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "npv": "NPV",
    "f1": "F1",
    "calibration_error": "Calibration error",
}
CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Performance:
    cases: int
    malignant: int
    auc: float
    accuracy: float
    sensitivity: float
    specificity: float


def performance(truth: ArrayLike, scores: ArrayLike, positive: ArrayLike) -> Performance:
    outcomes = Outcomes.of(truth, scores, positive)
    outcomes.require_both_classes()
    rates = outcomes.measures()
    return Performance(
        cases=len(outcomes.truth),
        malignant=int(outcomes.truth.sum()),
        auc=float(auc(outcomes.scores, outcomes.truth).values),
        **{name: float(rates[name]) for name in ("accuracy", "sensitivity", "specificity")},
    )


@dataclass(frozen=True)
class Outcomes:
    """One model's scores and decisions on a set of cases.

    Methods that take `weights`, by resample and case, measure all bootstrap resamples at once.
    A measure whose denominator is empty is NaN.
    """

    truth: NDArray[np.bool_]
    scores: Floats
    positive: NDArray[np.bool_]
    are_probabilities: bool

    @classmethod
    def of(
        cls,
        truth: ArrayLike,
        scores: ArrayLike,
        positive: ArrayLike,
        *,
        are_probabilities: bool = False,
    ) -> "Outcomes":
        return cls(
            np.asarray(truth, dtype=bool),
            np.asarray(scores, dtype=float),
            np.asarray(positive, dtype=bool),
            are_probabilities,
        )

    def among(self, cases: Sequence[int]) -> "Outcomes":
        own = (each[cases] for each in (self.truth, self.scores, self.positive))
        return Outcomes.of(*own, are_probabilities=self.are_probabilities)

    def require_both_classes(self) -> None:
        if self.truth.all() or not self.truth.any():
            raise NotEstimableError("Measuring a model needs both malignant and other cases.")

    def measures(self, weights: Floats | None = None) -> dict[str, Floats]:
        weights = np.ones(len(self.truth)) if weights is None else weights
        (tn, fp), (fn, tp) = self.confusion(weights)
        hits, alarms = self.counts_by_threshold(weights)
        recall, false_rate = ratio(hits, hits[..., -1:]), ratio(alarms, alarms[..., -1:])
        measures = {
            "auc": np.asarray(np.trapezoid(recall, false_rate)),
            "pr_auc": average_precision(hits, alarms, hits[..., -1]),
            "accuracy": ratio(tp + tn, tp + tn + fp + fn),
            "sensitivity": ratio(tp, tp + fn),
            "specificity": ratio(tn, tn + fp),
            "precision": ratio(tp, tp + fp),
            "npv": ratio(tn, tn + fn),
            "f1": ratio(2 * tp, 2 * tp + fp + fn),
        }
        if self.are_probabilities:
            cases, expected, observed = self.calibration(weights)
            measures["calibration_error"] = ratio(abs(expected - observed).sum(-1), cases.sum(-1))
        return measures

    def confusion(self, weights: Floats) -> Floats:
        """Counts by truth, then by decision."""
        cells = 2 * self.truth + self.positive
        return (weights @ np.eye(4)[cells]).T.reshape(2, 2, *weights.shape[:-1])

    def counts_by_threshold(self, weights: Floats) -> tuple[Floats, Floats]:
        """True and false positives, from none at all to those at or above each distinct score."""
        order = np.argsort(-self.scores)
        last_of_tie = np.flatnonzero(np.diff(self.scores[order], append=-np.inf))
        ranked = weights[..., order]
        hits, alarms = (
            np.insert((ranked * of_class).cumsum(axis=-1)[..., last_of_tie], 0, 0, axis=-1)
            for of_class in (self.truth[order], ~self.truth[order])
        )
        return hits, alarms

    def calibration(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """By equal-width bin of probability: cases, cancers expected and cancers observed."""
        bins = np.minimum(self.scores * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
        member = np.eye(CALIBRATION_BINS)[bins]
        return (
            weights @ member,
            weights @ (member * self.scores[:, None]),
            weights @ (member * self.truth[:, None]),
        )


def average_precision(hits: Floats, alarms: Floats, targets: Floats) -> Floats:
    """A sum of steps, since a trapezoid would flatter (Davis and Goadrich, ICML 2006)."""
    precisions = np.nan_to_num(ratio(hits, hits + alarms))
    return ratio((np.diff(hits) * precisions[..., 1:]).sum(axis=-1), targets)
