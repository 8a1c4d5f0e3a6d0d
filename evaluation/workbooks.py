"""Refusing a small workbook that would take gigabytes to open."""

import io
import re
import zipfile
import zlib

from evaluation.errors import InputError

MAX_UNPACKED_BYTES = 500_000_000
_CELLS_ALWAYS_ALLOWED, _CELLS_PER_VALUE = 2_000_000, 50
# A cell that closes itself has only a format, and takes no room.
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')


def check_extent(data: bytes) -> None:
    """A sheet is read as a full grid, so one stray value in a far corner is enough."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(each.file_size for each in archive.infolist()) > MAX_UNPACKED_BYTES:
                limit = MAX_UNPACKED_BYTES // 10**6
                raise InputError(f"The workbook unpacks to over {limit} MB. Save it as CSV.")
            for each in archive.infolist():
                if each.filename.startswith("xl/worksheets/"):
                    with archive.open(each) as sheet:
                        _check_sheet(sheet.read(each.file_size))
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError):
        return  # The reader takes other formats too, and says what is wrong with a damaged one.


def _check_sheet(xml: bytes) -> None:
    columns, rows, filled = set(), 0, 0
    for cell in _FILLED_CELL.finditer(xml):
        columns.add(cell[1])
        rows, filled = max(rows, int(cell[2])), filled + 1
    last = max(columns, key=lambda letters: (len(letters), letters), default=b"")
    width = sum(26**place * (letter - ord("@")) for place, letter in enumerate(reversed(last)))
    if rows * width > max(_CELLS_ALWAYS_ALLOWED, _CELLS_PER_VALUE * filled):
        raise InputError(
            f"A sheet reaches column {last.decode()} and row {rows:,}, but nearly all its cells "
            "are empty. Delete the stray values outside the table."
        )
