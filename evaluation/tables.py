"""The one reader of the CSV files and workbooks that users bring."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from evaluation.errors import InputError

MAX_BYTES = 500_000_000
HEADER_SEARCH_ROWS = 50
SEPARATORS = ",;\t|"
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
BLANK_SPELLINGS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "-"})

Columns = Mapping[str, Sequence[str]]
"""Each column's name in code, and the headings that mean it, best first."""


@dataclass(frozen=True)
class Table:
    """Trimmed text under known column names, indexed by the row number a spreadsheet shows."""

    cells: pd.DataFrame
    headings: dict[str, str]
    unused_headings: list[str]

    def __contains__(self, column: str) -> bool:
        return column in self.headings

    def refuse(self, wrong: pd.Series, column: str, problem: str) -> None:
        """Raise an error that names the first cell where `wrong` is true, if there is one."""
        for row, value in self.cells[column][wrong].items():
            cell = f"Row {row}, column “{self.headings[column]}”"
            content = f"“{value}”" if value else "an empty cell"
            raise InputError(f"{cell}: {content} {problem}.") from None

    def parse(
        self, column: str, parser: Callable[[str], Any], blanks: Collection[str] = BLANK_SPELLINGS
    ) -> pd.Series:
        """Apply `parser` to the filled cells. Its ValueError finishes the sentence “X …”."""
        if column not in self:
            return pd.Series([None] * len(self.cells), index=self.cells.index, dtype=object)
        codes, spellings = pd.factorize(self.cells[column])
        values = np.empty(len(spellings), dtype=object)
        for code, text in enumerate(spellings):
            try:
                values[code] = None if text.casefold() in blanks else parser(text)
            except ValueError as problem:
                self.refuse(self.cells[column] == text, column, str(problem))
        return pd.Series(values[codes], index=self.cells.index, dtype=object)

    def numbers(self, column: str, other: Callable[[str], float] | None = None) -> pd.Series:
        """Read a column as floats, NaN where blank. `other` reads cells that are not numbers."""
        decimal_comma = self._has_decimal_comma(column)

        def number(text: str) -> float:
            written = text.replace("−", "-")
            if decimal_comma:
                written = written.replace(",", ".")
            if _NUMBER.fullmatch(written):
                return float(written)
            if "," in written:
                raise ValueError("is ambiguous: write it with a decimal point and no grouping")
            if other is None:
                raise ValueError("is not a number")
            return other(text)

        return self.parse(column, number).astype(float)

    def _has_decimal_comma(self, column: str) -> bool:
        if column not in self:
            return False
        spellings = self.cells[column].unique()
        proven = any("," in text and not _GROUPED.fullmatch(text) for text in spellings)
        return proven and not any("." in text for text in spellings)


_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+")


def plain(text: str) -> str:
    """Drop case, spaces and punctuation, so that “Patient ID” meets “patient_id”."""
    return re.sub(r"\.0+$|[\W_]+", "", text.casefold())


def read_table(data: bytes, columns: Columns, required: Collection[str] = ()) -> Table:
    """Read delimited text or a workbook, finding the header row by the headings it holds."""
    if len(data) > MAX_BYTES:
        raise InputError(f"The table is larger than the limit of {MAX_BYTES // 10**6} MB.")
    grids = _sheets(data) if data.startswith(WORKBOOK_SIGNATURES) else _separations(data)
    candidates = [
        (_match(row, columns), number, grid)
        for grid in grids
        for number, row in enumerate(grid.top)
    ]
    if not candidates:
        raise InputError("The table is empty.")
    positions, header_row, grid = max(candidates, key=lambda found: len(found[0]))
    header = [cell.strip() for cell in grid.top[header_row]]
    _check_header(header, positions, columns, required)

    sheets = {
        each.sheet
        for found, number, each in candidates
        if len(found) == len(positions) and number + 1 < len(each.top)
    }
    if len(sheets) > 1:
        names = " and ".join(f"“{name}”" for name in sorted(sheets))
        raise InputError(f"The sheets {names} hold the same columns. Keep one, or join them.")

    body = grid.rows_after(header_row)
    body.index = pd.RangeIndex(header_row + 2, header_row + 2 + len(body))
    overflow = (body.iloc[:, len(header) :] != "").any(axis=1)
    if overflow.any():
        raise InputError(f"Row {overflow.idxmax()} has more cells than the header.")
    cells = pd.DataFrame({name: _trimmed(body[at]) for name, at in positions.items()})
    cells = cells[(cells != "").any(axis=1)]
    if cells.empty:
        raise InputError("The table has a header but no rows.")
    return Table(
        cells=cells,
        headings={name: header[at] for name, at in positions.items()},
        unused_headings=[text for at, text in enumerate(header) if at not in positions.values()],
    )


@dataclass(frozen=True)
class _Grid:
    """One way to see the file as rows: a sheet, or the text split at one separator."""

    top: list[list[str]]
    rows_after: Callable[[int], pd.DataFrame]
    sheet: str = ""


def _sheets(data: bytes) -> Iterator[_Grid]:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [
            workbook.get_sheet_by_name(name, load_merged_cells=False)
            for name in workbook.sheet_names
        ]
    except CalamineError:
        raise InputError("The file is not a readable XLSX, XLS or ODS workbook.") from None
    for sheet in sheets:
        yield _sheet_grid(sheet.name, sheet.to_python(skip_empty_area=False))


def _sheet_grid(name: str, values: list[list[Any]]) -> _Grid:
    def text(value: Any) -> str:
        # Workbooks hold every number as a float, identifiers included.
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)

    rows = [[text(value) for value in row] for row in values]
    return _Grid(
        rows[:HEADER_SEARCH_ROWS],
        lambda at: pd.DataFrame(rows[at + 1 :], columns=range(len(rows[at])), dtype=object),
        name,
    )


def _separations(data: bytes) -> Iterator[_Grid]:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        # Guessing among older encodings would garble identifiers without a word.
        raise InputError(
            "The table is not UTF-8 text. Save it as “CSV UTF-8” or as XLSX."
        ) from None
    return (_text_grid(text, separator) for separator in SEPARATORS)


def _text_grid(text: str, separator: str) -> _Grid:
    start = io.StringIO(text[: csv.field_size_limit()], newline="")
    top = list(islice(csv.reader(start, delimiter=separator), HEADER_SEARCH_ROWS))

    def rows_after(at: int) -> pd.DataFrame:
        try:
            rows = pd.read_csv(
                io.StringIO(text),
                sep=separator,
                names=range(max(map(len, top))),
                dtype=object,
                na_filter=False,
                skip_blank_lines=False,
            )
        except pd.errors.ParserError as error:
            raise InputError(f"The table is malformed: {str(error).strip()}") from None
        return rows.iloc[at + 1 :]

    return _Grid(top, rows_after)


def _match(row: Sequence[str], columns: Columns) -> dict[str, int]:
    found = {plain(cell): at for at, cell in enumerate(row)}
    return {
        name: matches[0]
        for name, headings in columns.items()
        if (matches := [found[key] for key in map(plain, headings) if key in found])
    }


def _check_header(
    header: list[str], positions: dict[str, int], columns: Columns, required: Collection[str]
) -> None:
    missing = [name for name in (required if positions else columns) if name not in positions]
    if missing:
        headings = ", ".join(f"“{heading}”" for heading in columns[missing[0]])
        raise InputError(f"The table has no column for {missing[0]}. Head one with: {headings}.")
    keys = [plain(heading) for heading in header]
    for at in positions.values():
        if keys.count(keys[at]) > 1:
            raise InputError(f"Two columns are headed “{header[at]}”. Rename or remove one.")


def _trimmed(column: pd.Series) -> pd.Series:
    codes, spellings = pd.factorize(column)
    trimmed = np.array(
        [unicodedata.normalize("NFC", text).strip() for text in spellings], dtype=object
    )
    return pd.Series(trimmed[codes], index=column.index, dtype=object)
