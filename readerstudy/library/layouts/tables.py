"""Label files whose headings are fixed."""

from evaluation.errors import InputError
from evaluation.tables import Columns, plain, read_headings


def headed(**headings: str) -> Columns:
    return {column: (heading,) for column, heading in headings.items()}


def has_columns(data: bytes, columns: Columns) -> bool:
    try:
        found = set(map(plain, read_headings(data, columns)))
    except InputError:
        return False
    return all(plain(heading) in found for heading, *_ in columns.values())
