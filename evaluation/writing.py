"""Tables for spreadsheets, in which text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

import pandas as pd
import xlsxwriter

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_UNPRINTABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_WIDEST_COLUMN = 100
_CELLS_MEASURED = 50
_LINE_POINTS = 15
_ROWS_AT_ONCE = 5000
_HEADER = {"bold": True, "bg_color": "#DDE7EF", "bottom": 1}
_LOOKS: dict[str, dict[str, Any]] = {
    "prose": {"text_wrap": True, "align": "left", "indent": 1},
    "text": {"align": "left", "indent": 1},
    "whole": {"align": "right"},
    "decimal": {"align": "right", "num_format": "0.0000"},
}


def printable(text: str) -> str:
    """Without the characters that XML cannot hold."""
    return _UNPRINTABLE.sub("", text)


def csv_lines(rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    """None is an empty cell. Text that a spreadsheet would run gets a leading apostrophe."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    for row in rows:
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
            for cell in row
        )
        yield buffer.getvalue().encode()
        buffer.seek(0)
        buffer.truncate()


def csv_bytes(table: pd.DataFrame) -> bytes:
    return b"".join(csv_lines(chain([list(table.columns)], _rows(table.convert_dtypes()))))


def _rows(table: pd.DataFrame) -> Iterator[list[Any]]:
    """Blanks become None. After `convert_dtypes`, whole numbers have no decimal point."""
    for start in range(0, len(table), _ROWS_AT_ONCE):
        part = table.iloc[start : start + _ROWS_AT_ONCE]
        yield from part.astype(object).where(part.notna(), None).to_numpy().tolist()


def workbook_bytes(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """Each table on a sheet of its own, under a frozen header."""
    buffer = io.BytesIO()
    options = {"constant_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(buffer, options) as workbook:
        styles = {
            name: workbook.add_format(look | {"valign": "top"}) for name, look in _LOOKS.items()
        }
        headers = {name: workbook.add_format(look | _HEADER) for name, look in _LOOKS.items()}
        for title, given in sheets.items():
            sheet, table = workbook.add_worksheet(title), given.convert_dtypes()
            sheet.freeze_panes(1, 0)
            sheet.set_landscape()
            sheet.fit_to_pages(1, 0)
            sheet.repeat_rows(0)
            prose = []
            for at, (name, cells) in enumerate(table.items()):
                width, style = _column_look(str(name), cells)
                sheet.set_column(at, at, width, styles[style])
                sheet.write_string(0, at, printable(str(name)), headers[style])
                prose += [at] * (style == "prose")
            for number, row in enumerate(_rows(table), start=1):
                _write_row(sheet, number, row)
                # Not every program makes room for wrapped text by itself.
                if more := max((len(str(row[at])) // _WIDEST_COLUMN for at in prose), default=0):
                    sheet.set_row(number, _LINE_POINTS * (1 + more))
    return buffer.getvalue()


def _write_row(sheet: Any, number: int, row: list[Any]) -> None:
    for at, cell in enumerate(row):
        # `write` would take text in braces for an array formula.
        if isinstance(cell, str):
            sheet.write_string(number, at, printable(cell))
        elif cell is not None:
            sheet.write_number(number, at, cell)


def _column_look(name: str, cells: pd.Series) -> tuple[int, str]:
    sample = cells.dropna().head(_CELLS_MEASURED).tolist()
    widest = max(9 if isinstance(each, float) else len(str(each)) for each in (name, *sample))
    if widest > _WIDEST_COLUMN:
        return _WIDEST_COLUMN, "prose"
    if any(isinstance(each, str) for each in sample):
        return widest + 4, "text"
    return widest + 2, "decimal" if any(isinstance(each, float) for each in sample) else "whole"
