"""How well a model's output matches the truth."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from evaluation.errors import NotEstimableError
from evaluation.mrmc.merit import auc


@dataclass(frozen=True)
class Performance:
    cases: int
    malignant: int
    auc: float
    accuracy: float
    sensitivity: float
    specificity: float


def performance(truth: ArrayLike, scores: ArrayLike, positive: ArrayLike) -> Performance:
    malignant = np.asarray(truth, dtype=bool)
    if malignant.all() or not malignant.any():
        raise NotEstimableError("Measuring a model needs both malignant and other cases.")
    correct = np.asarray(positive, dtype=bool) == malignant
    return Performance(
        cases=len(malignant),
        malignant=int(malignant.sum()),
        auc=float(auc(np.asarray(scores, dtype=float), malignant).values),
        accuracy=float(correct.mean()),
        sensitivity=float(correct[malignant].mean()),
        specificity=float(correct[~malignant].mean()),
    )
