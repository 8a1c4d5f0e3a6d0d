"""Lesions as sheets give them: boxes, circles, contours and mask files."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evaluation.errors import InputError
from evaluation.tables import Table
from readerstudy.imaging.masks import Mask
from readerstudy.library.joining import NoMatchError, bounds, file_size, place_points
from readerstudy.library.models import Image, Lesion

OUTLINE_COLUMNS = {
    "box left": ("x0", "x min", "box left"),
    "box top": ("y0", "y min", "box top"),
    "box right": ("x max", "box right", "x1"),
    "box bottom": ("y max", "box bottom", "y1"),
    "centre x": ("centre x", "center x", "x centre", "x center", "cx", "x"),
    "centre y": ("centre y", "center y", "y centre", "y center", "cy", "y"),
    "radius": ("radius",),
    "contour": ("contour", "polygon", "outline"),
    "mask": ("mask", "mask file", "mask path"),
    "lesion type": ("lesion type", "finding type", "lesion", "finding", "abnormality type"),
}
BOX = ("box left", "box top", "box right", "box bottom")
_CIRCLE = ("centre x", "centre y", "radius")
_KINDS = {
    "mass": "mass|nodul|tumou?r|circ|spic|misc",
    "calcification": "calc|cluster",
    "distortion": "distor|arch",
    "asymmetry": "asym",
    "lymph node": "lymph",
    "skin or nipple": "skin|nipple",
}
_LARGEST_FRACTION = 1.5  # A circle can reach past the edge.
_CIRCLE_POINTS = 32
_ASPECT_TOLERANCE = 0.1


@dataclass(frozen=True, slots=True, eq=False)
class Outline:
    """Either points, in pixels from the top left corner, or the names of mask files."""

    kind: str = ""
    points: NDArray[np.float64] | None = None
    """A contour; two points are the corners of a box."""
    masks: Sequence[str] = ()
    is_single: bool = False
    """The mask holds one lesion, whatever specks lie around it."""
    malignant: bool | None = None
    birads: str = ""
    """Set when its truth is to come from BI-RADS."""

    def judged(self, malignant: bool | None, birads: str = "") -> Self:
        return replace(self, malignant=malignant, birads=birads if malignant is None else "")


def parse_kind(text: str) -> str:
    """One of our own words, so that no free text is stored. The first that is named wins."""
    found = {kind: re.search(words, text, re.IGNORECASE) for kind, words in _KINDS.items()}
    starts = {kind: match.start() for kind, match in found.items() if match}
    return min(starts, key=starts.__getitem__, default="")


def circle(x: float, y: float, radius: float) -> NDArray[np.float64]:
    angles = np.linspace(0, 2 * np.pi, _CIRCLE_POINTS, endpoint=False)
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


def read_outlines(table: Table) -> list[list[Outline]]:
    """Each row's lesion, if it has one, from the most exact of the shapes that it gives."""
    boxes, circles = _read_shape(table, BOX), _read_shape(table, _CIRCLE)
    for start, stop in ((0, 2), (1, 3)):
        is_backwards = table.numbers(BOX[stop]) < boxes[:, start]
        table.refuse(is_backwards, BOX[stop], "lies before the box’s other edge")
    kinds = table.parse("lesion type", parse_kind).fillna("")
    shapes = (table.parse("mask", str), table.parse("contour", _parse_contour), circles, boxes)
    outlines = []
    for kind, mask, contour, round_one, box in zip(kinds, *shapes, strict=True):
        if mask:
            outlines.append([Outline(kind, masks=(mask,))])
        elif contour:
            outlines.append([Outline(kind, np.reshape(contour, (-1, 2)))])
        elif not np.isnan(round_one[0]):
            outlines.append([Outline(kind, circle(*round_one))])
        else:
            outlines.append([] if np.isnan(box[0]) else [Outline(kind, box.reshape(2, 2))])
    points = [each.points for own in outlines for each in own if each.points is not None]
    if points and max(each.max() for each in points) <= _LARGEST_FRACTION:
        raise InputError("The lesions look like fractions of the image. Give them in pixels.")
    return outlines


def _read_shape(table: Table, names: Sequence[str]) -> NDArray[np.float64]:
    present = [name for name in names if name in table]
    if present and (absent := [name for name in names if name not in table]):
        raise InputError(
            f"“{table.headings[present[0]]}” was taken for a lesion’s {present[0]}, but no column "
            f"gives its {absent[0]}. Boxes need x0, y0, x1 and y1; circles x, y and radius."
        )
    numbers = [table.numbers(name) for name in names]
    for name, own in zip(names, numbers, strict=True):
        is_given = np.any([each.notna() for each in numbers], axis=0)
        table.refuse(own.isna() & is_given, name, "leaves a lesion’s shape incomplete")
    return np.column_stack(numbers)


def _parse_contour(text: str) -> tuple[float, ...]:
    problem = "is not a contour: give x and y for at least three points"
    try:
        numbers = tuple(float(each) for each in re.split(r"[\s,;()\[\]]+", text) if each)
    except ValueError:
        raise ValueError(problem) from None
    if len(numbers) % 2 or 0 < len(numbers) < 6 or not np.isfinite(numbers).all():
        raise ValueError(problem)
    return numbers


def place(
    outline: Outline, image: Image, frame: tuple[float, float], masks: Mapping[str, list[Mask]]
) -> Iterator[Lesion]:
    """The unsaved lesions that an outline makes. `frame` is the size that its points refer to."""
    if outline.points is not None:
        shapes = [place_points(image, outline.points, frame)]
    else:
        width, height = file_size(image)
        fitting = [
            mask
            for name in outline.masks
            for mask in masks.get(name, ())
            if abs(mask.size[0] / mask.size[1] * height / width - 1) < _ASPECT_TOLERANCE
        ]
        if not fitting:
            raise NoMatchError("names a mask that is missing, or not of its image’s shape")
        contours = fitting[0].contours[: 1 if outline.is_single else None]
        shapes = [place_points(image, contour, fitting[0].size) for contour in contours]
    for points in shapes:
        yield Lesion(
            image=image,
            kind=outline.kind,
            malignant=outline.malignant,
            birads=outline.birads,
            box=bounds(points),
            contour=points if len(points) > 2 else [],
        )
