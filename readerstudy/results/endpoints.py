"""One figure of merit, analysed as the plan says."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from evaluation import mrmc
from evaluation.errors import InputError
from evaluation.estimates import Estimate
from readerstudy.results.record import Record

_CALLS = {
    "sensitivity": "credited",
    "specificity": "credited",
    "accuracy": "credited",
} | dict.fromkeys(("recall_rate", "ppv", "npv"), "positive")


@dataclass(frozen=True)
class Endpoint:
    fom: str
    label: str
    analysis: mrmc.Analysis | None
    reason: str = ""
    """Why there is no analysis."""

    @property
    def difference(self) -> mrmc.Difference | None:
        return next(iter(self.analysis.differences), None) if self.analysis else None

    @property
    def is_unfavourable(self) -> bool:
        """Whether the AI came out worse, where no margin allows for that."""
        if not (found := self.difference) or found.non_inferiority or not found.test.estimate:
            return False
        return (found.test.estimate > 0) != mrmc.FIGURES_OF_MERIT[self.fom].higher_is_better

    @property
    def test(self) -> Estimate | None:
        return self.difference.test if self.difference else None

    def as_dict(self) -> dict[str, Any]:
        return self.analysis.as_dict() if self.analysis else {"reason": self.reason}


def call_column(fom: str) -> str | None:
    """The column of 1s and 0s that a figure of merit rests on, if it needs a threshold."""
    return _CALLS.get(fom)


def as_rated(reads: pd.DataFrame, fom: str) -> pd.DataFrame:
    """With calls as the ratings where the figure needs them, so that its threshold is 1."""
    return reads.assign(rating=reads[column]) if (column := call_column(fom)) else reads


def options(record: Record, fom: str) -> dict[str, Any]:
    chosen: dict[str, Any] = {"alpha": record.protocol.alpha, "threshold": 1}
    if fom == "wafroc":
        chosen |= {"marks": record.marks, "lesions": record.lesions}
    return chosen


def analyse(
    record: Record,
    fom: str,
    label: str = "",
    reads: pd.DataFrame | None = None,
    margin: float | None = None,
    arms: int = 2,
) -> Endpoint:
    """Where the plan's method does not suit the figure or the data, Obuchowski-Rockette does."""
    label = label or mrmc.FIGURES_OF_MERIT[fom].label
    frame = as_rated(record.compared if reads is None else reads, fom)
    given: dict[str, Any] = options(record, fom) | {"margin": margin}
    if "marks" in given:
        given["marks"] = given["marks"].merge(frame[["reader", "arm", "case"]])
    if frame["arm"].nunique() != arms:
        return Endpoint(fom, label, None, "There are no reads to compare in one of the arms.")
    reason = ""
    for method in dict.fromkeys([record.protocol.method, "or"]):
        try:
            analysis = mrmc.analyze(frame, fom, method=method, **given)
        except InputError as error:
            reason = str(error)
            continue
        if reason:
            planned = mrmc.METHODS[record.protocol.method]
            note = f"{planned} did not apply, so {mrmc.METHODS[method]} was used."
            analysis = replace(analysis, notes=[note, *analysis.notes])
        return Endpoint(fom, label, analysis)
    return Endpoint(fom, label, None, reason)
