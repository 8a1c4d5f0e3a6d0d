"""The columns of a ratings file, whatever its layout."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from evaluation import birads
from evaluation.errors import InputError
from evaluation.mrmc.reads import birads_score
from evaluation.tables import Table

COLUMNS = {
    "reader": ("reader", "reader id", "reader name", "radiologist", "rater", "observer"),
    "arm": ("arm", "modality", "modality id", "treatment", "condition", "mode", "reading mode"),
    "case": (
        "case",
        "case id",
        "case no",
        "case number",
        "exam",
        "exam id",
        "patient",
        "patient id",
    ),
    "truth": ("truth", "ground truth", "reference standard", "cancer", "malignant", "pathology"),
    "rating": ("rating", "score", "POM", "LOS", "BI-RADS"),
    "seconds": ("seconds", "reading time", "reading time (s)", "time", "time (s)"),
    "interrupted": ("interrupted",),
    "lesion": ("lesion", "lesion id"),
    "weight": ("weight",),
}
ONLY_ARM = "readers"


@dataclass(frozen=True)
class Ratings:
    """The tables that `analyze` takes, indexed by the file's row numbers."""

    reads: pd.DataFrame
    marks: pd.DataFrame | None = None
    lesions: pd.DataFrame | None = None
    notes: list[str] = field(default_factory=list)
    """How the file was understood, where it could have been meant otherwise."""


class Cells:
    """Reads the columns of a study's tables, so that they agree on names and on BI-RADS 0."""

    def __init__(self, zero_as: str | None = None) -> None:
        self.notes: list[str] = []
        self._zero_as = None if zero_as is None else _score("category for BI-RADS 0", zero_as)
        self._first_spellings: dict[str, dict[str, str]] = defaultdict(dict)

    def name(self, kind: str, text: str) -> str:
        """Names that differ only in letter case are one name, spelled as it first appears."""
        return self._first_spellings[kind].setdefault(text.casefold(), text)

    def names(self, table: Table, *columns: str) -> pd.DataFrame:
        return pd.DataFrame({column: self._names(table, column) for column in columns}, copy=False)

    def ratings(
        self, table: Table, columns: Sequence[str] = ("rating",), rows: pd.Series | None = None
    ) -> pd.DataFrame:
        """`rating`, and `birads_0` if any is that, with several columns one below the other."""
        spelled = []

        def category(text: str) -> float:
            spelled.append(text)
            return birads_score(text)

        ratings = pd.concat([table.numbers(column, other=category) for column in columns])
        if rows is not None:
            ratings = ratings[rows]
        zero = (ratings == 0) | np.isinf(ratings)
        headed = any("rads" in table.headings[column].casefold() for column in columns)
        if not zero.any():
            return ratings.to_frame("rating")
        if self._zero_as is not None:
            self.notes.append(f"BI-RADS 0, ranked as {self._zero_as:g}: {zero.sum()}.")
            return ratings.mask(zero, self._zero_as).to_frame("rating")
        if spelled or headed:
            return ratings.mask(zero).to_frame("rating").assign(birads_0=zero.to_numpy())
        if ratings.max() in (4, 5, 6) and ratings.dropna().isin([0, *birads.SCORES.values()]).all():
            self.notes.append("0 is ranked lowest. If it is BI-RADS 0, put BI-RADS in the heading.")
        return ratings.to_frame("rating")

    def _names(self, table: Table, column: str) -> pd.Series:
        if column == "arm" and column not in table:
            self.notes.append("No column names an arm, so all reads are taken as one.")
            return pd.Series(ONLY_ARM, index=table.rows, dtype=object)
        return table.parse(column, lambda text: self.name(column, text), blanks={""})


def no_column(column: str) -> str:
    headings = ", ".join(f"“{heading}”" for heading in COLUMNS[column])
    return f"The table has no column for {column}. Head one with: {headings}"


def parse_threshold(text: str, reads: pd.DataFrame) -> float:
    """A number, or a BI-RADS category as its score."""
    with suppress(ValueError):
        return float(text)
    score = _score("threshold", text)
    ratings = reads["rating"].dropna() if "rating" in reads else pd.Series()
    if ratings.max() > max(birads.SCORES.values()):
        raise InputError(f"The threshold {text} is a BI-RADS category, but the ratings are not.")
    if 4 < score < 5 and (ratings == 4).any():
        raise InputError(f"Some ratings are a plain 4, which {text} cannot split. Use 4 or 5.")
    return score


def _score(what: str, text: str) -> float:
    with suppress(ValueError):
        if 0 < (number := float(text)) < np.inf:
            return number
    with suppress(ValueError, KeyError):
        return birads.SCORES[birads.parse(text)]
    raise InputError(f"The {what}, “{text}”, is neither a number nor a ranked BI-RADS category.")
