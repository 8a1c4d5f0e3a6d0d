"""Joining a sheet's rows to the library by the original identifiers, which it does not keep.

Each image holds keyed hashes of the names that it came with. A row's names are hashed alike:

    table = read_table(data, REFERENCE_COLUMNS | own_columns)
    index = Index([dataset])
    for reference in read_references(table):
        image = index.image(reference)  # or .breast, .exam or .images
        box = place_box(image, (left, top, right, bottom))
"""

import datetime
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from operator import or_
from typing import TypeVar

import numpy as np
from django.db.models import Q
from numpy.typing import ArrayLike

from evaluation.errors import InputError
from evaluation.tables import Table
from readerstudy.imaging.hanging import Turn
from readerstudy.imaging.scan import parse_side, parse_view
from readerstudy.library.dates import read_dates
from readerstudy.library.identity import pseudonym
from readerstudy.library.models import Breast, Dataset, Exam, Image

T = TypeVar("T")

REFERENCE_COLUMNS = {
    "file": (
        "file", "file name", "file path", "path", "image", "image file", "image path",
        "image name", "image id", "SOP instance UID", "SOP UID",
    ),
    "patient": (
        "patient", "patient id", "subject", "subject id", "MRN", "patient number", "record number",
    ),
    "exam": (
        "exam", "exam id", "study instance UID", "study UID", "study id", "study", "exam month",
    ),
    "accession": ("accession", "accession number", "accession no"),
    "date": ("exam date", "study date"),
    "side": ("side", "laterality", "image laterality", "left or right", "breast", "breast side"),
    "view": ("view", "view position", "image view", "projection"),
}  # fmt: skip
_EXTENSION = re.compile(r"\.(dcm|dicom|png|jpe?g|tiff?|pgm)$")
_ALIAS_LENGTH = 16


class NoMatchError(InputError):
    """A row fits nothing, or too much. The message finishes the sentence “Row 5 …”."""


@dataclass(frozen=True, slots=True)
class Reference:
    """What a row says about whose it is. Letter case does not matter."""

    file: str = ""
    """The end of a file's path, with any extension or none; or a SOP or series UID."""
    patient: str = ""
    exam: str = ""
    """A study UID, an accession number, or the name that a label sheet gave the exam."""
    accession: str = ""
    date: datetime.date | None = None
    side: str = ""
    view: str = ""

    @property
    def exam_names(self) -> list[str]:
        """Best first. The date counts only when nothing else names the exam."""
        names = [name for name in (self.exam, self.accession) if name]
        return names or ([self.date.isoformat()] if self.date else [])


def read_references(table: Table) -> list[Reference]:
    """One for each row of a table that was read with `REFERENCE_COLUMNS` among its columns."""
    file, patient, exam, accession = (
        table.parse(column, identifier).fillna("")
        for column in ("file", "patient", "exam", "accession")
    )
    dates = read_dates(table, "date")
    if "date" in table:
        # A year or a month is no date, but still tells a patient's exams apart.
        is_name = (exam == "") & np.array([day is None for day in dates])
        exam = exam.mask(is_name, table.parse("date", str).fillna(""))
    side, view = table.parse("side", parse_side), table.parse("view", parse_view)
    columns = (file, patient, exam, accession, dates, side.fillna(""), view.fillna(""))
    return [Reference(*row) for row in zip(*columns, strict=True)]


def identifier(text: str) -> str:
    """Programs that hold a column as floats write 123 as “123.0”."""
    return re.sub(r"^(\d+)\.0$", r"\1", text)


class Index:
    """The current images of some datasets, held or not, by their original names."""

    def __init__(self, datasets: Iterable[Dataset], only_for: Sequence[Reference] = ()) -> None:
        """A few rows in `only_for` spare loading the images that they cannot fit."""
        self._alias = cache(_alias)
        self._images: dict[str, list[Image]] = defaultdict(list)
        wanted = [Q(aliases__icontains=key) for row in only_for for key in self._keys(row)]
        images = Image.objects.current().filter(reduce(or_, wanted, Q()), dataset__in=datasets)
        self.by_id = images.defer("greyscale").select_related("breast__exam__patient").in_bulk()
        for image in self.by_id.values():
            for alias in image.aliases:
                self._images[alias].append(image)

    def _keys(self, row: Reference) -> list[str]:
        """Of the most telling name that the row has, best first."""
        if row.file:
            return [self._alias("file", key) for key in keys_sought(row.file)]
        if row.patient:
            return [self._alias("patient", row.patient)]
        return [self._alias("exam", name) for name in (row.exam, row.accession) if name]

    def images(self, row: Reference) -> list[Image]:
        """All that fit. A row needs a file, a patient or an exam's name; the rest narrows it."""
        keys, patient = self._keys(row), self._alias("patient", row.patient)
        exams = [self._alias("exam", name) for name in row.exam_names]
        found = [
            image
            for image in next((self._images[key] for key in keys if key in self._images), [])
            if (not row.patient or patient in image.aliases)
            and row.side in ("", image.breast.side)
            and row.view in ("", image.view)
        ]
        if not exams:
            return found
        return next(filter(None, ([i for i in found if key in i.aliases] for key in exams)), [])

    def image(self, row: Reference) -> Image:
        """Raises NoMatchError unless exactly one fits, as do `breast` and `exam`."""
        return only(self.images(row), "image")

    def breast(self, row: Reference) -> Breast:
        return only((image.breast for image in self.images(row)), "breast")

    def exam(self, row: Reference) -> Exam:
        return only((image.breast.exam for image in self.images(row)), "exam")


def only(found: Iterable[T], noun: str) -> T:
    if len(distinct := set(found)) != 1:
        raise NoMatchError(f"fits more than one {noun}" if distinct else "matches no image")
    return distinct.pop()


def make_aliases(files: Iterable[str], patients: Iterable[str], exams: Iterable[str]) -> list[str]:
    """What an image stores, so that `Index` finds it by any of these names."""
    file_keys = [key for name in files if name for key in keys_offered(name)]
    names = {"file": file_keys, "patient": patients, "exam": exams}
    return sorted({_alias(kind, name) for kind, own in names.items() for name in own if name})


def keys_offered(path: str) -> list[str]:
    """A row names a file if either path is the end of the other."""
    whole, *tails = _tails(path)
    return [f"={whole}", *(f"…{tail}" for tail in tails)]


def keys_sought(path: str) -> list[str]:
    """Those of `keys_offered` that a row's path fits, best first."""
    whole, *tails = _tails(path)
    return [f"={whole}", f"…{whole}", *(f"={tail}" for tail in tails)]


def _tails(path: str) -> Iterator[str]:
    folded = unicodedata.normalize("NFC", path).casefold().replace("\\", "/")
    parts = [part for part in _EXTENSION.sub("", folded).split("/") if part not in ("", ".")]
    return ("/".join(parts[at:]) for at in range(len(parts) or 1))


def _alias(kind: str, name: str) -> str:
    return pseudonym("alias", kind, name)[:_ALIAS_LENGTH]


def file_size(image: Image) -> tuple[int, int]:
    """The width and height of the file that the image came from."""
    return (image.rows, image.columns) if image.turn["transposed"] else (image.columns, image.rows)


def place_points(
    image: Image, points: ArrayLike, size: tuple[float, float] | None = None
) -> list[list[float]]:
    """Map points, x then y from the file's top left corner, to fractions of the stored image.

    They are in the file's pixels unless `size` gives another width and height, such as (1, 1) for
    fractions. What overhangs the edge is moved onto it; a shape wholly outside is a NoMatchError.
    """
    fractions = np.array(points, dtype=float).reshape(-1, 2) / (size or file_size(image))
    if (fractions.min(axis=0) > 1).any() or (fractions.max(axis=0) < 0).any():
        raise NoMatchError("marks a place outside its image")
    return Turn(**image.turn).move(fractions.clip(0, 1)).round(6).tolist()


def place_box(
    image: Image, box: Sequence[float], size: tuple[float, float] | None = None
) -> list[float]:
    """`place_points` for a box, which is left, top, right and bottom both before and after."""
    return bounds(place_points(image, box, size))


def bounds(points: ArrayLike) -> list[float]:
    return [*np.min(points, axis=0).tolist(), *np.max(points, axis=0).tolist()]
