"""One door for every ratings file: its layout is recognised from its content."""

import re
from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from evaluation import truth
from evaluation.errors import InputError
from evaluation.mrmc.files import marked, wide
from evaluation.mrmc.files.cells import COLUMNS, Cells, Ratings, no_column
from evaluation.mrmc.reads import IDENTIFIERS, birads_score
from evaluation.tables import SEPARATORS, Columns, Table, plain, read_headings, read_table

SUBGROUP = "subgroup"
"""The column that `load_ratings` gives the file's column `by`."""

_IMRMC_START = re.compile(rb'(?:^|[\r\n])\W{0,9}BEGIN DATA:?[ \t",;|]*(?:\r\n?|\n)', re.IGNORECASE)
_IMRMC_TRUTH_READERS = ("truth", "-1")
_DESCRIPTION_BYTES = 5_000_000


def read_ratings(data: bytes, value_column: str = "rating") -> pd.DataFrame:
    """The frame that `analyze` takes, indexed by the file's row numbers."""
    return load_ratings(data, [value_column]).reads


def load_ratings(
    data: bytes,
    values: Collection[str] = ("rating",),
    *,
    truth_data: bytes | None = None,
    zero_as: str | None = None,
    by: str | None = None,
    rating: str | None = None,
) -> Ratings:
    """Read a long or wide table, an iMRMC file or an RJafroc workbook.

    `values` are the columns wanted: `rating`, `seconds` or both. `truth_data` is a second table of
    each case's truth, or of its lesions if `data` holds marks. `zero_as` is the category that
    BI-RADS 0 ranks with. `by` heads a column of subgroups, and `rating` the column of ratings.
    """
    cells = Cells(zero_as)
    columns = (
        COLUMNS | ({SUBGROUP: (by,)} if by else {}) | ({"rating": (rating,)} if rating else {})
    )
    if marked.is_rjafroc(data):
        found = marked.read_rjafroc(data, cells)
    elif start := _IMRMC_START.search(data, 0, _DESCRIPTION_BYTES):
        found = Ratings(_long(_imrmc_table(data, start.end()), ["rating"], cells))
    else:
        found = _tabular(data, columns, values, truth_data, cells)
    for column in (*values, *([SUBGROUP] if by else [])):
        if column not in found.reads:
            raise InputError(f"The file has no column “{by if column == SUBGROUP else column}”.")
    return replace(found, notes=list(dict.fromkeys(cells.notes)))


def _tabular(
    data: bytes, columns: Columns, values: Collection[str], truth_data: bytes | None, cells: Cells
) -> Ratings:
    headings = read_headings(data, columns)
    keys = set(map(plain, headings))
    has = {name for name, known in columns.items() if keys.intersection(map(plain, known))}
    truths = None if truth_data is None else read_table(truth_data, columns, ["case"])
    if truths and "lesion" in truths and "lesion" in has:
        marks = read_table(data, columns, ["reader", "case", "rating"])
        return marked.read_marks(marks, truths, cells)

    one_read_a_row = has & {"rating", "seconds"} or has >= {"reader", "arm"}
    if "case" in has and not one_read_a_row and columns["rating"] == COLUMNS["rating"]:
        table, reads = wide.read_wide(data, columns, headings, cells)
    else:
        table = read_table(data, columns, ["reader", "case", *values])
        reads = _long(table, values, cells)
        if "arm" not in table and reads.duplicated(["reader", "case"]).mean() > 0.25:
            raise InputError(f"Readers read cases twice. {no_column('arm')}.")
        if "rating" in values and len(keys.intersection(map(plain, columns["rating"]))) > 1:
            cells.notes.append(f"Of the columns of ratings, “{table.headings['rating']}” is used.")
    for source in (table, truths):
        if source:
            reads = _described(reads, source, cells, by_case=source is truths)
    if "truth" not in reads:
        raise InputError(f"{no_column('truth')}; or give a truth table.")
    return Ratings(reads)


def _described(reads: pd.DataFrame, table: Table, cells: Cells, by_case: bool) -> pd.DataFrame:
    """Add the table's truth and subgroups, matched by row or by case."""
    found = {}
    if "truth" in table:
        found["truth"] = table.parse("truth", truth.parse).astype(float)
    if SUBGROUP in table:
        found[SUBGROUP] = table.parse(SUBGROUP, lambda text: cells.name(SUBGROUP, text))
    if not by_case:
        return reads.assign(**found)
    if "truth" in reads and "truth" in found:
        raise InputError("Both tables have a column for truth. Remove one.")
    return _joined(reads, cells.names(table, "case").assign(**found))


def _joined(reads: pd.DataFrame, cases: pd.DataFrame) -> pd.DataFrame:
    cases = cases.drop_duplicates()
    for _, rows in cases[cases.duplicated("case", keep=False)].groupby("case"):
        raise InputError(f"Rows {rows.index[0]} and {rows.index[1]} give one case two truths.")
    for row, case in reads["case"][~reads["case"].isin(cases["case"])].dropna().items():
        raise InputError(f"Row {row}: no truth is given for case “{case}”.")
    reads = reads.drop(columns=cases.columns.drop("case"), errors="ignore")
    return reads.join(cases.set_index("case"), on="case")


def _long(table: Table, values: Collection[str], cells: Cells) -> pd.DataFrame:
    reads = cells.names(table, *IDENTIFIERS)
    if "seconds" in values:
        reads["seconds"] = table.numbers("seconds")
        reads["interrupted"] = table.parse("interrupted", truth.parse).astype(float)
    if "rating" not in values:
        return reads
    if "truth" in table:
        return reads.assign(**cells.ratings(table))

    # iMRMC gives each case's truth as one more reader's rating.
    readers = reads["reader"].dropna().unique()
    is_truth = reads["reader"].isin([r for r in readers if r.casefold() in _IMRMC_TRUTH_READERS])
    reads = reads[~is_truth].assign(**cells.ratings(table, rows=~is_truth))
    if not is_truth.any():
        return reads
    given = table.numbers("rating", other=birads_score)
    table.refuse(is_truth & ~given.isin([0, 1]), "rating", "is a truth, so must be 1 or 0")
    return _joined(reads, cells.names(table, "case").assign(truth=given)[is_truth])


def _imrmc_table(data: bytes, start: int) -> Table:
    """Put a header in place of the description, keeping the rows' numbers."""
    body = data[start:]
    separator = max(SEPARATORS.encode(), key=body[:1000].count)
    header = bytes([separator]).join([b"reader", b"case", b"arm", b"rating"])
    table = read_table(header + b"\n" + body, COLUMNS)
    return replace(table, rows=table.rows + len(data[:start].splitlines()) - 1)
