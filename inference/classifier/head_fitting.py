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
from inference.classifier.spots import Spots
from inference.interface import Floats
from inference.splitting import Fold

_STUMPS = 100
_INVERSE_PENALTY = 0.1
# Cells are many, and those of one lesion are alike.
_SPOTS_INVERSE_PENALTY = 0.003


def fit_head(
    features: Sequence[Floats],
    labels: Labels,
    folds: Sequence[Fold],
    kind: str,
    seed: int,
    spots: Spots | None = None,
) -> tuple[Head, Calibration]:
    """Validation scores choose among the candidates, and calibrate the winner.

    `features` holds each breast's images. Each is a row to fit on, and a breast is their mean.
    """

    def candidates(breasts: list[int]) -> list[Head]:
        own = [features[at] for at in breasts]
        rows, truth = np.concatenate(own), np.repeat(labels[breasts], list(map(len, own)))
        linear = linear_head(rows, truth)
        heads = [] if kind == "adaboost" else [linear]
        if heads and spots:
            heads.append(_with_spots(linear, *spots.samples(breasts)))
        return heads if kind == "linear" else [*heads, with_stumps(linear, rows, truth, seed)]

    def scores_of(head: Head, breasts: list[int]) -> Floats:
        scores = head.score(np.array([features[at].mean(axis=0) for at in breasts]))
        if spots and head.spot_weights.any():
            scores += spots.scores(breasts, head.spot_weights)
        return scores

    held_out = np.concatenate([labels[check] for _, check in folds])
    scores = np.hstack(
        [[scores_of(h, check.tolist()) for h in candidates(fit.tolist())] for fit, check in folds]
    )
    best = int(np.argmax([roc_auc_score(held_out, candidate) for candidate in scores]))
    everybody = np.unique(np.concatenate([fit for fit, _ in folds])).tolist()
    return candidates(everybody)[best], Calibration.fit(scores[best], held_out)


def linear_head(features: Floats, labels: Labels) -> Head:
    """The mean of two logistic regressions: on the channels' means, and on their peaks as well."""
    channels = features.shape[1] // 2
    of_means, mean_bias = _logistic(features[:, :channels], labels, _INVERSE_PENALTY)
    of_both, both_bias = _logistic(features, labels, _INVERSE_PENALTY)
    return Head(
        weights=(np.pad(of_means, (0, channels)) + of_both) / 2,
        bias=(mean_bias + both_bias) / 2,
        spot_weights=np.zeros(channels, dtype=np.float32),
        stump_features=np.empty(0, dtype=np.int64),
        stump_thresholds=np.empty(0),
        stump_votes=np.empty((0, 2), dtype=np.float32),
    )


def _with_spots(linear: Head, cells: Floats, labels: Labels) -> Head:
    if not labels.any():
        return linear
    weights, bias = _logistic(cells, labels, _SPOTS_INVERSE_PENALTY)
    return replace(linear, spot_weights=weights, bias=linear.bias + bias)


def _logistic(features: Floats, labels: Labels, inverse_penalty: float) -> tuple[Floats, Floats]:
    """Weights and bias, for features that have not been standardised."""
    scaler = StandardScaler().fit(features)
    logistic = LogisticRegression(C=inverse_penalty, max_iter=1000)
    logistic.fit(scaler.transform(features), labels)
    weights = logistic.coef_[0] / scaler.scale_
    bias = logistic.intercept_ - weights @ scaler.mean_
    return weights.astype(np.float32), bias.astype(np.float32)


def with_stumps(linear: Head, features: Floats, labels: Labels, seed: int) -> Head:
    """AdaBoost on the channels' means, as in the paper."""
    means = features[:, : features.shape[1] // 2]
    boost = AdaBoostClassifier(n_estimators=_STUMPS, random_state=seed).fit(means, labels)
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
