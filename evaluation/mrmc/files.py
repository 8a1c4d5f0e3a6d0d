"""Ratings files: a long table with one row per read."""

from contextlib import suppress

import pandas as pd

from evaluation import birads, truth
from evaluation.errors import InputError
from evaluation.tables import Table, read_table

COLUMNS = {
    "reader": ("reader", "reader id", "radiologist", "rater", "observer"),
    "arm": ("arm", "modality", "modality id", "treatment", "condition"),
    "case": ("case", "case id", "patient", "patient id"),
    "truth": ("truth", "ground truth", "cancer", "malignant"),
    "rating": ("rating", "score", "BI-RADS"),
    "seconds": ("seconds", "reading time", "time"),
    "interrupted": ("interrupted",),
}
_IDENTIFIERS = ("reader", "arm", "case")


def read_ratings(data: bytes, value_column: str = "rating") -> pd.DataFrame:
    """Return the frame that `analyze` takes, indexed by the file's row numbers."""
    table = read_table(data, COLUMNS, required=(*_IDENTIFIERS, "truth", value_column))
    frame = pd.DataFrame({column: _identifiers(table, column) for column in _IDENTIFIERS})
    frame["truth"] = table.parse("truth", truth.parse)
    if value_column == "rating":
        frame["rating"] = _ratings(table)
    else:
        frame["seconds"] = table.numbers("seconds")
        frame["interrupted"] = table.parse("interrupted", truth.parse)
    return frame


def parse_threshold(text: str, reads: pd.DataFrame) -> float:
    """A number, or a BI-RADS category as its score."""
    with suppress(ValueError):
        return float(text)
    try:
        score = _birads_score(text)
    except InputError as problem:
        raise InputError(f"The threshold “{text}” {problem}.") from None
    if 4 < score < 5 and "rating" in reads and (reads["rating"] == 4).any():
        raise InputError(f"Some ratings are a plain 4, which {text} cannot split. Use 4 or 5.")
    return score


def _ratings(table: Table) -> pd.Series:
    spelled_as_birads = []

    def category(text: str) -> float:
        spelled_as_birads.append(text)
        return _birads_score(text)

    ratings = table.numbers("rating", other=category)
    is_birads = spelled_as_birads or "rads" in table.headings["rating"].casefold()
    if is_birads:
        table.refuse(ratings == 0, "rating", _UNRANKED)
    return ratings


_UNRANKED = "is BI-RADS 0, which has no rank: replace it with a ranked category or a blank"


def _birads_score(text: str) -> float:
    try:
        category = birads.parse(text)
    except ValueError:
        raise InputError("is neither a number nor a BI-RADS category") from None
    if category == "0":
        raise InputError(_UNRANKED)
    return birads.SCORES[category]


def _identifiers(table: Table, column: str) -> pd.Series:
    """Names that differ only in letter case are one name, spelled as it first appears."""
    first_spelling: dict[str, str] = {}
    return table.parse(
        column, lambda name: first_spelling.setdefault(name.casefold(), name), blanks={""}
    )
