"""The same analysis within each level of a case's or a reader's attribute."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from evaluation import truth
from evaluation.errors import InputError, NotEstimableError
from evaluation.mrmc.analysis import analyze
from evaluation.mrmc.reads import IDENTIFIERS, names, numeric, with_columns
from evaluation.mrmc.results import Analysis

MAX_SUBGROUPS = 50


@dataclass(frozen=True)
class Subgroup:
    analysis: Analysis | None
    reason: str = ""
    """Why there is no analysis."""

    def as_dict(self) -> dict[str, Any]:
        return self.analysis.as_dict() if self.analysis else {"reason": self.reason}


def subgroups(
    frame: pd.DataFrame, by: str, fom: str = "auc", **options: Any
) -> dict[str, Subgroup]:
    """Analyse each level of the column `by`, with the `options` of `analyze`.

    Rows where it is blank are in no subgroup. But if it describes only cancers, as lesion type
    does, every subgroup is compared with all the healthy cases.
    """
    frame = with_columns(frame, "reads", *IDENTIFIERS, "truth", by)
    codes, levels = pd.factorize(frame[by].where(frame[by] != ""), sort=True)
    if len(levels) > MAX_SUBGROUPS:
        raise InputError(f"“{by}” has more than {MAX_SUBGROUPS} values. Group them first.")
    healthy = numeric(frame, "truth", truth.parse) == 0
    shared = healthy & (codes[healthy] < 0).all()
    return {
        level: _analysed(frame[(codes == code) | shared], fom, options)
        for code, level in enumerate(names(levels))
    }


def _analysed(reads: pd.DataFrame, fom: str, options: dict[str, Any]) -> Subgroup:
    if (marks := options.get("marks")) is not None:
        own = names(marks["case"]).isin(names(reads["case"]))
        own &= names(marks["reader"]).isin(names(reads["reader"]))
        options = options | {"marks": marks[own]}
    try:
        return Subgroup(analyze(reads, fom, **options))
    except NotEstimableError as reason:
        return Subgroup(None, str(reason))
