"""The one reader of the CSV files and workbooks that users bring."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from python_calamine import CalamineError, CalamineWorkbook

from evaluation.errors import InputError
from evaluation.workbooks import check_extent

MAX_BYTES = 500_000_000
HEADER_SEARCH_ROWS = 50
SEPARATORS = ",;\t|"
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
BLANK_SPELLINGS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "-"})
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+")
_LARGEST = 1e100
_UNIT = re.compile(
    r"\(.*\)|\[.*\]|years?|yrs?|[mcµ]m|px|pixels?|m?s|sec(onds)?|[%-]", re.IGNORECASE
)

Columns = Mapping[str, Sequence[str]]
"""Each column's name in code, and the headings that mean it, best first."""


@dataclass(frozen=True)
class _Column:
    """Each spelling once, so that a million rows cost little more than their distinct values."""

    codes: NDArray[np.intp]
    spellings: NDArray[np.object_]

    def only(self, kept: NDArray[np.bool_]) -> "_Column":
        codes, used = pd.factorize(self.codes[kept])
        return _Column(codes, self.spellings[used])


@dataclass(frozen=True)
class Table:
    """Trimmed text under known column names, indexed by the row number a spreadsheet shows."""

    _columns: dict[str, _Column]
    rows: pd.Index
    headings: dict[str, str]
    unused_headings: list[str]

    def __contains__(self, column: str) -> bool:
        return column in self.headings

    @cached_property
    def cells(self) -> pd.DataFrame:
        texts = {name: each.spellings[each.codes] for name, each in self._columns.items()}
        return pd.DataFrame(texts, index=self.rows, dtype=object, copy=False)

    def where(self, is_kept: "pd.Series | NDArray[np.bool_]") -> Self:
        kept = np.asarray(is_kept)
        columns = {name: each.only(kept) for name, each in self._columns.items()}
        return replace(self, _columns=columns, rows=self.rows[kept])

    def refuse(self, wrong: pd.Series, column: str, problem: str) -> None:
        """Raise an error that names the first cell where `wrong` is true, if there is one."""
        if not wrong.any():
            return
        for row, value in self.cells[column][wrong].items():
            cell = f"Row {row}, column “{self.headings[column]}”"
            content = f"“{value}”" if value else "an empty cell"
            raise InputError(f"{cell}: {content} {problem}.") from None

    def parse(
        self, column: str, parser: Callable[[str], Any], blanks: Collection[str] = BLANK_SPELLINGS
    ) -> pd.Series:
        """Apply `parser` to the filled cells. Its ValueError finishes the sentence “X …”."""
        if column not in self:
            return pd.Series([None] * len(self.rows), index=self.rows, dtype=object)
        codes, spellings = self._columns[column].codes, self._columns[column].spellings
        values = np.empty(len(spellings), dtype=object)
        for code, text in enumerate(spellings):
            try:
                values[code] = None if text.casefold() in blanks else parser(text)
            except ValueError as problem:
                self.refuse(self.cells[column] == text, column, str(problem))
        return pd.Series(values[codes], index=self.rows, dtype=object, copy=False)

    def numbers(self, column: str, other: Callable[[str], float] | None = None) -> pd.Series:
        """Read a column as floats, NaN where blank. `other` reads cells that are not numbers."""
        if column not in self:
            return pd.Series(np.nan, index=self.rows)
        codes, spellings = self._columns[column].codes, self._columns[column].spellings
        if (values := _plain_numbers(spellings)) is not None:
            return pd.Series(values[codes], index=self.rows, copy=False)
        proven = any("," in text and not _GROUPED.fullmatch(text) for text in spellings)
        decimal_comma = proven and not any("." in text for text in spellings)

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


def _plain_numbers(spellings: NDArray[np.object_]) -> NDArray[np.float64] | None:
    """The whole column at once, if it holds only empty cells and numbers as programs write them."""
    with suppress(ValueError):
        values = np.where(spellings == "", "nan", spellings).astype(float)
        # Python also reads “1_0” and “inf”.
        if "_" not in "".join(spellings) and not (abs(values) >= _LARGEST).any():
            return values
    return None


def plain(text: str) -> str:
    """Drop case, spaces and punctuation, so that “Patient ID” meets “patient_id”."""
    return re.sub(r"\.0+$|[\W_]+", "", text.casefold())


def read_table(
    data: bytes, columns: Columns, required: Collection[str] = (), *, sheet: str = ""
) -> Table:
    """Read delimited text or a workbook, finding the header row by the headings it holds.

    `sheet` names the one sheet of a workbook to look in. Text has no sheets, and ignores it.
    """
    positions, header_row, grid = _find_header(data, columns, sheet)
    header = [cell.strip() for cell in grid.top[header_row]]
    _check_header(header, positions, columns, required)
    last_skipped = header_row
    if any(map(_holds_units, grid.top[header_row + 1 : header_row + 2])):
        last_skipped += 1

    body = grid.rows_after(last_skipped)
    body.index = pd.RangeIndex(last_skipped + 2, last_skipped + 2 + len(body))
    overflow = (body.iloc[:, len(header) :] != "").any(axis=1)
    if overflow.any():
        raise InputError(f"Row {overflow.idxmax()} has more cells than the header.")
    found = {name: _trimmed(body[at]) for name, at in positions.items()}
    filled = np.any([(each.spellings != "")[each.codes] for each in found.values()], axis=0)
    if not filled.any():
        raise InputError("The table has a header but no rows.")
    table = Table(
        found,
        rows=body.index,
        headings={name: header[at] for name, at in positions.items()},
        unused_headings=[text for at, text in enumerate(header) if at not in positions.values()],
    )
    return table if filled.all() else table.where(filled)


def read_headings(data: bytes, columns: Columns, *, sheet: str = "") -> list[str]:
    """The row that `read_table` takes for the header. With no known heading, the fullest row."""
    _, header_row, grid = _find_header(data, columns, sheet)
    return [cell.strip() for cell in grid.top[header_row]]


def sheet_names(data: bytes) -> list[str]:
    """Empty for delimited text."""
    return [grid.sheet for grid in _sheets(data)] if data.startswith(WORKBOOK_SIGNATURES) else []


def _find_header(data: bytes, columns: Columns, sheet: str) -> tuple[dict[str, int], int, "_Grid"]:
    if len(data) > MAX_BYTES:
        raise InputError(f"The table is larger than the limit of {MAX_BYTES // 10**6} MB.")
    grids = _sheets(data, sheet) if data.startswith(WORKBOOK_SIGNATURES) else _separations(data)
    keys = {name: [plain(heading) for heading in headings] for name, headings in columns.items()}
    candidates = [
        (_match(row, keys), number, grid) for grid in grids for number, row in enumerate(grid.top)
    ]
    if not candidates:
        raise InputError("The table is empty.")
    best = max(candidates, key=lambda each: len(each[0]))
    if not best[0]:
        return max(candidates, key=lambda each: sum(map(bool, each[2].top[each[1]])))
    sheets = {
        grid.sheet
        for found, number, grid in candidates
        if len(found) == len(best[0]) and number + 1 < len(grid.top)
    }
    if len(sheets) > 1:
        names = " and ".join(f"“{name}”" for name in sorted(sheets))
        raise InputError(f"The sheets {names} hold the same columns. Keep one, or join them.")
    return best


def _holds_units(row: Sequence[str]) -> bool:
    filled = [text for cell in row if (text := cell.strip())]
    return bool(filled) and all(map(_UNIT.fullmatch, filled))


@dataclass(frozen=True)
class _Grid:
    """One way to see the file as rows: a sheet, or the text split at one separator."""

    top: list[list[str]]
    rows_after: Callable[[int], pd.DataFrame]
    sheet: str = ""


def _sheets(data: bytes, only: str = "") -> Iterator[_Grid]:
    check_extent(data)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [name for name in workbook.sheet_names if plain(only) in ("", plain(name))]
        sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    except CalamineError:
        raise InputError("The file is not a readable XLSX, XLS or ODS workbook.") from None
    if not sheets:
        names = [f"“{name}”" for name in workbook.sheet_names]
        raise InputError(f"The workbook has no sheet “{only}”, only {', '.join(names)}.")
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
    return (_text_grid(data, text[: csv.field_size_limit()], separator) for separator in SEPARATORS)


def _text_grid(data: bytes, start: str, separator: str) -> _Grid:
    lines = csv.reader(io.StringIO(start, newline=""), delimiter=separator)
    top = list(islice(lines, HEADER_SEARCH_ROWS))

    def rows_after(at: int) -> pd.DataFrame:
        try:
            rows = pd.read_csv(
                io.BytesIO(data),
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


def _match(row: Sequence[str], keys: Columns) -> dict[str, int]:
    found = {plain(cell): at for at, cell in enumerate(row)}
    return {
        name: matches[0]
        for name, headings in keys.items()
        if (matches := [found[key] for key in headings if key in found])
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


def _trimmed(column: pd.Series) -> _Column:
    codes, spellings = pd.factorize(column.to_numpy())
    joined = "".join(spellings)
    if joined.isascii() and joined.isprintable() and " " not in joined:
        return _Column(codes, spellings)
    trimmed = [unicodedata.normalize("NFC", text).replace("\0", "").strip() for text in spellings]
    merged, spellings = pd.factorize(np.array(trimmed, dtype=object))
    return _Column(merged[codes], spellings)
