"""Choosing, fitting and calibrating a head on training patients alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler

from inference.vitgemc.heads import Floats, Head

Labels = NDArray[np.bool_]
Fold = tuple[NDArray[np.intp], NDArray[np.intp]]
"""Indices to fit on, and indices to validate on."""

_STUMPS = 100
_UNINFORMED_SLOPE = 0.05
_INVERSE_REGULARISATION = 0.01


def fit_head(features: Floats, labels: Labels, folds: Sequence[Fold], seed: int) -> Head:
    """Validation scores choose between the linear head and AdaBoost, and calibrate the winner."""
    held_out = np.concatenate([labels[validation] for _, validation in folds])
    scores = np.hstack(
        [
            [head.score(features[check]) for head in candidates(features[fit], labels[fit], seed)]
            for fit, check in folds
        ]
    )
    aucs = [roc_auc_score(held_out, candidate) for candidate in scores]
    best = int(np.argmax(aucs))
    rows = np.unique(np.concatenate([fit for fit, _ in folds]))
    return replace(
        candidates(features[rows], labels[rows], seed)[best],
        calibration=_platt(scores[best], held_out),
        threshold=np.array([held_out.mean()], dtype=np.float32),
        validation_auc=np.array([aucs[best]], dtype=np.float32),
    )


def candidates(features: Floats, labels: Labels, seed: int) -> tuple[Head, Head]:
    """The linear head and AdaBoost, uncalibrated."""
    scaler = StandardScaler().fit(features)
    logistic = LogisticRegression(C=_INVERSE_REGULARISATION, max_iter=1000)
    logistic.fit(scaler.transform(features), labels)
    weights = logistic.coef_[0] / scaler.scale_
    linear = Head(
        weights=weights.astype(np.float32),
        bias=(logistic.intercept_ - weights @ scaler.mean_).astype(np.float32),
        stump_features=np.empty(0, dtype=np.int64),
        stump_thresholds=np.empty(0),
        stump_votes=np.empty((0, 2), dtype=np.float32),
        calibration=np.array([1, 0], dtype=np.float32),
        threshold=np.array([0.5], dtype=np.float32),
        validation_auc=np.empty(0, dtype=np.float32),
    )

    boost = AdaBoostClassifier(n_estimators=_STUMPS, random_state=seed).fit(features, labels)
    shares = boost.estimator_weights_ / boost.estimator_weights_.sum()
    stumps = [
        (stump.tree_, share)
        for stump, share in zip(boost.estimators_, shares, strict=False)
        if stump.tree_.node_count == 3
    ]
    votes = [share * (2 * tree.value[1:, 0].argmax(axis=1) - 1) for tree, share in stumps]
    return linear, replace(
        linear,
        stump_features=np.array([tree.feature[0] for tree, _ in stumps], dtype=np.int64),
        stump_thresholds=np.array([tree.threshold[0] for tree, _ in stumps]),
        stump_votes=np.array(votes, dtype=np.float32),
    )


def _platt(scores: Floats, labels: Labels) -> Floats:
    """Platt's softened targets keep a small, cleanly separated validation set from giving 100%."""
    positives, negatives = labels.sum(), (~labels).sum()
    targets = np.where(labels, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    logistic = LogisticRegression(C=1e6).fit(
        np.tile(scores, 2)[:, None],
        np.repeat([1, 0], len(scores)),
        sample_weight=np.concatenate([targets, 1 - targets]),
    )
    slope, intercept = logistic.coef_[0, 0], logistic.intercept_[0]
    if slope <= 0:
        # Validation showed no skill. Stay near the prevalence, rather than run backwards.
        slope = _UNINFORMED_SLOPE / (scores.std() or 1)
        intercept = np.log(positives / negatives) - slope * scores.mean()
    return np.array([slope, intercept], dtype=np.float32)
