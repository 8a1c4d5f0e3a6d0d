"""Dates as people write them, without guessing between day and month."""

import re
from datetime import date, datetime

from dateutil import parser

from evaluation.tables import Table

_YEAR_FIRST = re.compile(r"\d{4}")
_YEAR_OR_MONTH = re.compile(r"(19|20)\d\d([-/.]?\d\d?)?")
# What a cell leaves out comes from the default, so two defaults expose an incomplete date.
_DEFAULTS = (datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2001-03-03"))


def read_dates(table: Table, column: str) -> list[date | None]:
    """None for a blank, and for a year or a month alone."""
    if column not in table:
        return [None] * len(table.rows)
    day_first = table.parse(column, lambda text: _parse(text, day_first=True))
    month_first = table.parse(column, lambda text: _parse(text, day_first=False))
    differing = day_first.notna() & (day_first != month_first)
    orders = {_proven_order(text) for text in table.cells[column].unique()} - {None}
    if len(orders) != 1:
        table.refuse(differing, column, "could start with the day or the month: write YYYY-MM-DD")
    return list(day_first if "day" in orders else month_first)


def _parse(text: str, day_first: bool) -> date | None:
    if _YEAR_OR_MONTH.fullmatch(text):
        return None
    day_first = day_first and not _YEAR_FIRST.match(text)
    try:
        (day,) = {
            parser.parse(text, default=default, dayfirst=day_first, ignoretz=True).date()
            for default in _DEFAULTS
        }
    except (ValueError, OverflowError):
        raise ValueError("is not a date: write YYYY-MM-DD") from None
    if day.year < 1900:
        raise ValueError("is not a date: write YYYY-MM-DD")
    return day


def _proven_order(text: str) -> str | None:
    if not (start := re.match(r"(\d\d?)([-/.]) ?(\d\d?)[-/.]", text)):
        return None
    if int(start[3]) > 12:
        return "month"
    # Those who write dates with dots put the day first.
    return "day" if int(start[1]) > 12 or start[2] == "." else None
