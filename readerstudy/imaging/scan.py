"""What one image file holds, whatever its format."""

import datetime
import hashlib
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evaluation.errors import InputError
from evaluation.tables import plain
from readerstudy.imaging.greyscale import Greyscale

MAX_PIXELS = 100_000_000
MIN_EDGE_PIXELS = 32

_SIDES = {"l": "L", "left": "L", "lt": "L", "r": "R", "right": "R", "rt": "R"}
VIEWS = (
    "CC", "MLO", "ML", "LM", "LMO", "FB", "SIO", "ISO", "XCC", "XCCL", "XCCM", "AT", "CV", "CCID",
    "MLOID",
)  # fmt: skip
_VIEWS = {view.casefold(): view for view in VIEWS} | {
    "craniocaudal": "CC",
    "mediolateraloblique": "MLO",
    "mediolateral": "ML",
    "lateromedial": "LM",
}


@dataclass(frozen=True)
class Identifiers:
    """The file's own, so they must never be stored."""

    patient: str = ""
    study_uid: str = ""
    accession: str = ""
    series_uid: str = ""
    sop_uid: str = ""
    date: datetime.date | None = None


@dataclass(frozen=True)
class Header:
    identifiers: Identifiers = Identifiers()
    side: str = ""
    view: str = ""
    tags: tuple[str, ...] = ()
    orientation: tuple[str, str] | None = None
    spacing_mm: float | None = None
    vendor: str = ""
    age: int | None = None
    acquired_seconds: int = 0
    """Since the start of the exam's day."""
    is_capture: bool = False
    has_burned_in_text: bool = False


@dataclass(frozen=True)
class Scan:
    pixels: NDArray[np.uint16]
    greyscale: Greyscale
    pixel_hash: str
    header: Header = Header()


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_PIXELS:
        raise InputError(f"The image is above the limit of {MAX_PIXELS // 10**6} megapixels.")
    if min(rows, columns) < MIN_EDGE_PIXELS:
        raise InputError(f"At {columns} × {rows} pixels it is too small to be a mammogram.")


def hash_pixels(decoded: NDArray) -> str:
    """The same for any lossless encoding of an image, whatever its header says."""
    digest = hashlib.sha256(str(decoded.shape).encode())
    digest.update(np.ascontiguousarray(decoded, dtype="<u2").data)
    return digest.hexdigest()


def parse_side(text: str) -> str:
    if side := _SIDES.get(plain(text)):
        return side
    raise ValueError("is not a side: use L or R")


def parse_view(text: str) -> str:
    # Some scanners write the side too, as in “RMLO”.
    if view := _VIEWS.get(re.sub(r"^[lr](?=cc|mlo)", "", plain(text))):
        return view
    raise ValueError("is not a mammography view, such as CC or MLO")
