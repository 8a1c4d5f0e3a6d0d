"""The classifier over backbone features, kept as plain arrays.

scikit-learn only fits it: a pickled estimator would not survive an upgrade.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inference.interface import Floats


@dataclass(frozen=True)
class Head:
    weights: Floats
    """The linear classifier. It also gives the heatmap its gradient, which stumps cannot."""
    bias: Floats
    spot_weights: Floats
    """Of the classifier of single cells, whose score is added. Zero if there is none."""
    stump_features: NDArray[np.int64]
    """Empty unless AdaBoost is the classifier."""
    stump_thresholds: NDArray[np.float64]
    stump_votes: Floats
    """A stump's vote at or below its threshold, and above it."""

    @property
    def kind(self) -> str:
        if len(self.stump_features):
            return "AdaBoost"
        return "linear, with lesions" if self.spot_weights.any() else "linear"

    def score(self, features: Floats) -> Floats:
        if not len(self.stump_features):
            return features @ self.weights + self.bias
        above = features[:, self.stump_features] > self.stump_thresholds
        return np.where(above, self.stump_votes[:, 1], self.stump_votes[:, 0]).sum(axis=1)
