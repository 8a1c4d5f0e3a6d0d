"""AFROC and wAFROC: lesions' ratings against healthy cases' highest marks.

Chakraborty and Berbaum (Med Phys 2004). Anything unmarked ranks below every mark.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from evaluation.errors import InputError
from evaluation.mrmc.merit import Merit, ratio
from evaluation.mrmc.reads import (
    IDENTIFIERS,
    Floats,
    Indices,
    Reads,
    birads_score,
    names,
    numeric,
    refuse,
    with_columns,
)
from evaluation.mrmc.tally import Tally

MAX_TARGETS = 5_000_000

_WEIGHT_TOLERANCE = 0.011
"""Lets three lesions weigh 0.33 each."""


@dataclass(frozen=True)
class Targets:
    """What is rated: each healthy case and each lesion, in order of case."""

    reads: Reads
    """Without the diseased cases that have no lesion."""
    case: Indices
    weights: Floats
    ratings: Floats
    """By arm, reader and target."""
    notes: list[str]

    @classmethod
    def of(cls, reads: Reads, marks: pd.DataFrame, lesions: pd.DataFrame) -> Self:
        listed = checked_lesions(lesions)
        listed = listed[listed["case"].isin(names(reads.cases))]
        has_lesion = names(reads.cases).isin(listed["case"])
        if len(wrong := reads.cases[has_lesion & ~reads.truth]):
            raise InputError(f"Case {wrong[0]} has a lesion, but its truth is 0.")
        kept = reads.of_cases(has_lesion == reads.truth)
        cases = names(kept.cases)
        healthy = pd.DataFrame({"case": cases[~kept.truth], "lesion": "0", "weight": 1.0})
        targets = pd.concat([healthy, listed])
        targets = targets.assign(at=cases.get_indexer(pd.Index(targets["case"]))).sort_values("at")
        case = targets["at"].to_numpy()
        require_few_targets(len(kept.arms) * len(kept.readers) * len(case))

        marks = checked_marks(marks, lesions)
        arm = pd.Index(kept.arms).get_indexer(pd.Index(marks["arm"]))
        reader = pd.Index(kept.readers).get_indexer(pd.Index(marks["reader"]))
        target = _keys(targets).get_indexer(_keys(marks))
        has_read = (arm >= 0) & (reader >= 0) & marks["case"].isin(names(reads.cases)).to_numpy()
        counted = has_read & (target >= 0)
        ratings = np.where(kept.present[..., case], -np.inf, np.nan)
        at = (arm[counted], reader[counted], target[counted])
        with np.errstate(invalid="ignore"):
            np.maximum.at(ratings, at, marks["rating"].to_numpy()[counted])

        left_out = {
            "Cancers with no listed lesion": len(reads.cases) - len(cases),
            "Marks that belong to no read": int((~has_read).sum()),
        }
        notes = [f"{what}, left out: {count}." for what, count in left_out.items() if count]
        return cls(kept, case, targets["weight"].to_numpy(), ratings, notes)

    def unweighted(self) -> Self:
        return replace(self, weights=np.ones_like(self.weights))

    def merit(self) -> Merit:
        """Leaving a case out removes the pairs of all its targets."""
        truth, present = self.reads.truth, self.reads.present
        tally = Tally.of(self.ratings, truth[self.case], self.weights)
        healthy, diseased = tally.sizes
        total = np.vecdot(tally.diseased, tally.wins[1])[..., None]
        value = ratio(total, healthy * diseased)

        firsts = np.flatnonzero(np.diff(self.case, prepend=-1))
        won = np.add.reduceat(tally.by_case(*tally.wins) * self.weights, firsts, axis=-1)
        pairs = np.add.reduceat(self.weights, firsts) * np.where(truth, healthy, diseased)
        sizes = [(present & (truth == kind)).sum(axis=-1, keepdims=True) for kind in (False, True)]
        has_others = np.where(truth, sizes[1], sizes[0]) > 1
        without_one = ratio(total - won, (healthy * diseased - pairs) * has_others)
        shifts = np.where(present, without_one - value, 0)
        return Merit(value[..., 0], shifts, np.minimum(*sizes)[..., 0])


def require_few_targets(count: int) -> None:
    if count > MAX_TARGETS:
        raise InputError(f"Arms × readers × (lesions + healthy cases) is over {MAX_TARGETS:,}.")


def checked_lesions(lesions: pd.DataFrame) -> pd.DataFrame:
    """`case`, `lesion` and `weight`, a row per lesion, with each case's weights summing to 1."""
    table = _identified(with_columns(lesions, "lesions", "case", "lesion"), "case")
    table["weight"] = np.nan_to_num(numeric(lesions, "weight")) if "weight" in lesions else 0.0
    table = table[table["lesion"] != "0"]
    refuse(table, _keys(table).duplicated(), "this lesion is listed twice")
    weights = table.groupby("case")["weight"]
    totals = weights.transform("sum")
    wrong = (table["weight"] < 0) | ((totals != 0) & ((totals - 1).abs() > _WEIGHT_TOLERANCE))
    refuse(table, wrong.to_numpy(), "a case’s lesion weights must sum to 1, or all be 0")
    equal = 1 / weights.transform("size")
    return table.assign(weight=(table["weight"] / totals).where(totals != 0, equal))


def checked_marks(marks: pd.DataFrame, lesions: pd.DataFrame) -> pd.DataFrame:
    """`reader`, `arm`, `case` and `lesion` as text, with a finite `rating`."""
    marks = with_columns(marks, "marks", *IDENTIFIERS, "lesion", "rating")
    table = _identified(marks, *IDENTIFIERS)
    table["rating"] = ratings = numeric(marks, "rating", birads_score)
    refuse(table, ~np.isfinite(ratings), "a mark needs a rating that has a rank")
    unknown = (table["lesion"] != "0") & ~_keys(table).isin(_keys(_identified(lesions, "case")))
    refuse(table, unknown.to_numpy(), "the mark names a lesion that its case does not have")
    return table


def _identified(frame: pd.DataFrame, *columns: str) -> pd.DataFrame:
    for column in columns:
        refuse(frame, frame[column].isna().to_numpy(), f"there is no {column}")
    lesion = frame["lesion"].astype(object).where(frame["lesion"].notna(), 0).infer_objects()
    named = {column: names(frame[column]) for column in columns} | {"lesion": names(lesion)}
    return pd.DataFrame(named).set_axis(frame.index)


def _keys(table: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(table[["case", "lesion"]])
