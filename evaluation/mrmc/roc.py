"""Reader-averaged ROC curves."""

import numpy as np
import pandas as pd

from evaluation.mrmc.design import Design
from evaluation.mrmc.merit import auc
from evaluation.mrmc.reads import IDENTIFIERS, Floats, Reads, names, with_columns
from evaluation.mrmc.standalone_ai import STANDALONE, split_reader

Curve = tuple[Floats, Floats]
"""False-positive and true-positive rates."""


def average_roc(frame: pd.DataFrame, ai_reader: str | None = None) -> dict[str, Curve]:
    """Average each arm's empirical curves along the diagonals of ROC space.

    This treats sensitivity and specificity alike and keeps the area equal to the mean AUC
    (Chen and Samuelson, Br J Radiol 2014). It leaves out the same readers as `analyze`.
    `ai_reader` is kept out of the averages and gets a curve of its own.
    """
    if ai_reader:
        ai, readers = split_reader(with_columns(frame, "reads", *IDENTIFIERS), ai_reader)
        alone = ai.drop_duplicates(["case", "rating"]).assign(arm=STANDALONE)
        if alone["case"].duplicated().any():
            alone = ai.assign(arm=f"{STANDALONE}, " + names(ai["arm"]))
        return average_roc(alone) | average_roc(readers)
    reads = Reads.from_frame(frame, "rating")
    nested = Design.of(reads.present).readers_in_arm
    usable = auc(reads.values, reads.truth).usable(in_every_arm=not nested)
    if not usable.any(axis=1).all():
        return {}
    return {
        arm: _diagonal_mean([_empirical(row, reads) for row in ratings[kept]])
        for arm, ratings, kept in zip(reads.arms, reads.values, usable, strict=True)
    }


def _empirical(ratings: Floats, reads: Reads) -> Curve:
    present = ~np.isnan(ratings)
    thresholds = np.append(np.inf, np.unique(ratings[present])[::-1])

    def called_positive(of_class: Floats) -> Floats:
        return 1 - np.searchsorted(np.sort(of_class), thresholds) / len(of_class)

    return (
        called_positive(ratings[present & ~reads.truth]),
        called_positive(ratings[present & reads.truth]),
    )


def _diagonal_mean(curves: list[Curve]) -> Curve:
    along = np.unique(np.concatenate([fpr + tpr for fpr, tpr in curves]))
    across = np.mean([np.interp(along, fpr + tpr, tpr - fpr) for fpr, tpr in curves], axis=0)
    return (along - across) / 2, (along + across) / 2
