"""A breast fitted into a frame of fixed size, and lesions and marks carried to and from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from evaluation.segmentation import rasterise
from inference.interface import Box, Example, Lesion
from inference.run import Arrays, Shelf
from inference.tissue import VIEWS, Pixels

Points = NDArray[np.float64]
"""x then y, in pixels from the top left corner of the top left pixel."""

_ELLIPSE_POINTS = 24
_CONTOUR_TOLERANCE_PIXELS = 0.5


@dataclass(frozen=True)
class Frame:
    """The breast keeps its shape and lies in the top left corner, facing right."""

    pixels: Pixels
    box: Box
    """Of the breast in its image."""
    size: tuple[int, int]
    """The width and height that it fills."""
    mirrored: bool

    @classmethod
    def fit(cls, crop: Pixels, box: Box, shape: tuple[int, int], *, mirrored: bool) -> Self:
        scale = min(np.divide(shape, crop.shape))
        height, width = (max(round(side * scale), 1) for side in crop.shape)
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        resized = cv2.resize(crop, (width, height), interpolation=method)
        pixels = np.zeros(shape, dtype=np.uint8)
        pixels[:height, :width] = resized[:, ::-1] if mirrored else resized
        return cls(pixels, box, (width, height), mirrored)

    def to_frame(self, fractions: ArrayLike) -> Points:
        start, stop = np.reshape(self.box, (2, 2))
        return self._faced((np.reshape(fractions, (-1, 2)) - start) / (stop - start)) * self.size

    def to_image(self, points: ArrayLike) -> Points:
        """As fractions of the image. What lies in the padding is moved to the breast's edge."""
        start, stop = np.reshape(self.box, (2, 2))
        shares = (np.reshape(points, (-1, 2)) / self.size).clip(0, 1)
        return start + self._faced(shares) * (stop - start)

    def over_breast(self, values: NDArray) -> NDArray:
        """The part of a map of the whole frame that covers `box`, as the image faces."""
        rows, columns = np.multiply(self.size[::-1], values.shape) / self.pixels.shape
        part = values[: max(round(rows), 1), : max(round(columns), 1)]
        return part[:, ::-1] if self.mirrored else part

    def outline(self, lesion: Lesion) -> Points:
        """A lesion known only by its box is taken as the ellipse within it."""
        if len(lesion.contour):
            return self.to_frame(lesion.contour)
        start, stop = self.to_frame(lesion.box)
        angles = np.linspace(0, 2 * np.pi, _ELLIPSE_POINTS, endpoint=False)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        return (start + stop + circle * (stop - start)) / 2

    def _faced(self, shares: Points) -> Points:
        return np.where([self.mirrored, False], 1 - shares, shares)


@dataclass(frozen=True)
class Outlined:
    points: Points
    kind: str
    malignant: bool


@dataclass(frozen=True)
class View:
    """One training image."""

    number: int
    """Of its example."""
    name: str
    lesions: Sequence[Outlined]
    malignant: bool
    """Its breast's truth."""

    @property
    def is_fully_marked(self) -> bool:
        """Otherwise it may hold a cancer anywhere, and can teach neither masks nor boxes."""
        return not self.malignant or any(lesion.malignant for lesion in self.lesions)


def pack_frames(frames: dict[str, Frame]) -> Arrays:
    return {
        f"{view} {name}": np.array(value)
        for view, frame in frames.items()
        for name, value in vars(frame).items()
    }


def unpack_frames(arrays: Arrays) -> dict[str, Frame]:
    return {
        view: Frame(
            arrays[f"{view} pixels"],
            tuple(arrays[f"{view} box"]),
            tuple(arrays[f"{view} size"]),
            bool(arrays[f"{view} mirrored"]),
        )
        for view in VIEWS
        if f"{view} pixels" in arrays
    }


def training_views(examples: Sequence[Example], frames: Shelf) -> list[View]:
    return [
        View(number, view, list(_lesions_on(frame, view, example)), example.malignant)
        for number, example in enumerate(examples)
        for view, frame in unpack_frames(frames[number]).items()
    ]


def _lesions_on(frame: Frame, view: str, example: Example) -> Iterator[Outlined]:
    for lesion in (each for each in example.lesions if each.view == view):
        points = frame.outline(lesion)
        if ((points.mean(axis=0) >= 0) & (points.mean(axis=0) <= frame.size)).all():
            yield Outlined(points, lesion.kind, example.malignant and lesion.malignant is not False)


def bounds(points: Points) -> Box:
    (left, top), (right, bottom) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    return left, top, right, bottom


def fill(outlines: Sequence[Points], shape: tuple[int, int]) -> NDArray[np.bool_]:
    return rasterise([points / shape[::-1] for points in outlines], shape)


def trace(mask: NDArray[np.bool_]) -> list[Points]:
    """The outer edges of its regions, largest first."""
    # Twice as fine, so that the edge runs around pixels rather than through their centres.
    fine = mask.repeat(2, axis=0).repeat(2, axis=1).view(np.uint8)
    edges, _ = cv2.findContours(fine, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    simple = (
        cv2.approxPolyDP(edge, 2 * _CONTOUR_TOLERANCE_PIXELS, closed=True)[:, 0]
        for edge in sorted(edges, key=cv2.contourArea, reverse=True)
    )
    return [(points + 0.5) / 2 for points in simple if len(points) > 2]
