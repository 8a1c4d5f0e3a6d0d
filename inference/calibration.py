"""From a model's raw score to a probability and a decision, fitted on validation patients."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from inference.run import Summary

Labels = NDArray[np.bool_]

_FILE = "calibration.json"
_UNINFORMED_SLOPE = 0.05


@dataclass(frozen=True)
class Calibration:
    slope: float = 1
    intercept: float = 0
    threshold: float = 0.5
    """Fitted as the prevalence, where calibrated output maximises sensitivity plus specificity."""
    validation_auc: float = 0.5

    @classmethod
    def fit(cls, scores: NDArray, labels: Labels) -> Self:
        """Platt's softened targets keep a small, cleanly separated set from giving 100%."""
        positives, negatives = labels.sum(), (~labels).sum()
        targets = np.where(labels, (positives + 1) / (positives + 2), 1 / (negatives + 2))
        centre, spread = float(scores.mean()), float(scores.std()) or 1
        logistic = LogisticRegression(C=1e6).fit(
            np.tile((scores - centre) / spread, 2)[:, None],
            np.repeat([1, 0], len(scores)),
            sample_weight=np.concatenate([targets, 1 - targets]),
        )
        slope, intercept = logistic.coef_[0, 0], logistic.intercept_[0]
        if slope <= 0:
            # Validation showed no skill. Stay near the prevalence, rather than run backwards.
            slope, intercept = _UNINFORMED_SLOPE, np.log(positives / negatives)
        return cls(
            slope=float(slope / spread),
            intercept=float(intercept - slope * centre / spread),
            threshold=float(labels.mean()),
            validation_auc=float(roc_auc_score(labels, scores)),
        )

    def decide(self, score: float) -> tuple[float, bool]:
        probability = float(expit(self.slope * float(score) + self.intercept))
        return probability, probability >= self.threshold

    def summary(self, head: str = "") -> Summary:
        return Summary(self.threshold, self.validation_auc, head)

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_text(json.dumps(asdict(self), indent=2), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / _FILE).read_bytes()))
