"""Choosing, fitting and calibrating a head on training patients alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler

from inference.calibration import Calibration, Labels
from inference.classifier.heads import Head
from inference.interface import Floats
from inference.splitting import Fold

_STUMPS = 100
# The first of equals wins, so the usual best comes first.
_INVERSE_PENALTIES = (0.1, 1, 0.01)


def fit_head(
    features: Sequence[Floats], labels: Labels, folds: Sequence[Fold], kind: str, seed: int
) -> tuple[Head, Calibration]:
    """Validation scores choose among the candidates, and calibrate the winner.

    `features` holds each breast's images. Each is a row to fit on, and a breast is their mean.
    """

    def fitted(breasts: Sequence[int]) -> list[Head]:
        own = [features[at] for at in breasts]
        truth = np.repeat(labels[breasts], [len(images) for images in own])
        return candidates(np.concatenate(own), truth, kind, seed)

    means = np.array([images.mean(axis=0) for images in features])
    held_out = np.concatenate([labels[check] for _, check in folds])
    scores = np.hstack(
        [[head.score(means[check]) for head in fitted(fit.tolist())] for fit, check in folds]
    )
    best = int(np.argmax([roc_auc_score(held_out, candidate) for candidate in scores]))
    everybody = np.unique(np.concatenate([fit for fit, _ in folds])).tolist()
    return fitted(everybody)[best], Calibration.fit(scores[best], held_out)


def candidates(features: Floats, labels: Labels, kind: str, seed: int) -> list[Head]:
    """Features are the channels' means, then their peaks. The paper's AdaBoost has the means."""
    channels = features.shape[1] // 2
    linear = [
        linear_head(features, labels, used, inverse_penalty)
        for used in (2 * channels, channels)
        for inverse_penalty in _INVERSE_PENALTIES
    ]
    if kind == "linear":
        return linear
    of_means = linear[len(_INVERSE_PENALTIES)]
    boosted = with_stumps(of_means, features[:, :channels], labels, seed)
    return [boosted] if kind == "adaboost" else [*linear, boosted]


def linear_head(features: Floats, labels: Labels, used: int, inverse_penalty: float) -> Head:
    """Logistic regression on the first `used` features."""
    scaler = StandardScaler().fit(features[:, :used])
    logistic = LogisticRegression(C=inverse_penalty, max_iter=1000)
    logistic.fit(scaler.transform(features[:, :used]), labels)
    weights = logistic.coef_[0] / scaler.scale_
    return Head(
        weights=np.pad(weights, (0, features.shape[1] - used)).astype(np.float32),
        bias=(logistic.intercept_ - weights @ scaler.mean_).astype(np.float32),
        stump_features=np.empty(0, dtype=np.int64),
        stump_thresholds=np.empty(0),
        stump_votes=np.empty((0, 2), dtype=np.float32),
    )


def with_stumps(linear: Head, features: Floats, labels: Labels, seed: int) -> Head:
    boost = AdaBoostClassifier(n_estimators=_STUMPS, random_state=seed).fit(features, labels)
    shares = boost.estimator_weights_ / boost.estimator_weights_.sum()
    stumps = [
        (stump.tree_, share)
        for stump, share in zip(boost.estimators_, shares, strict=False)
        if stump.tree_.node_count == 3
    ]
    votes = [share * (2 * tree.value[1:, 0].argmax(axis=1) - 1) for tree, share in stumps]
    return replace(
        linear,
        stump_features=np.array([tree.feature[0] for tree, _ in stumps], dtype=np.int64),
        stump_thresholds=np.array([tree.threshold[0] for tree, _ in stumps]),
        stump_votes=np.array(votes, dtype=np.float32),
    )
