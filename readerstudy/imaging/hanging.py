"""Turning an image the standard way: head up, the right breast's chest wall at the right."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from readerstudy.imaging.scan import Scan

_THUMBNAIL_ROWS = 256
_FILM_EDGE_KERNEL = np.ones((9, 9), dtype=np.uint8)
_MARGIN = 0.035


@dataclass(frozen=True)
class Turn:
    """What was done to the file's pixels, in this order."""

    transposed: bool = False
    flipped_vertically: bool = False
    flipped_horizontally: bool = False

    def apply(self, pixels: NDArray) -> NDArray:
        pixels = pixels.T if self.transposed else pixels
        return pixels[
            :: -1 if self.flipped_vertically else 1, :: -1 if self.flipped_horizontally else 1
        ]

    def move(self, fractions: NDArray[np.float64]) -> NDArray[np.float64]:
        """Where points go that are given, x then y, as fractions of the image's size."""
        turned = fractions[:, ::-1] if self.transposed else fractions
        return np.where([self.flipped_horizontally, self.flipped_vertically], 1 - turned, turned)

    def then(self, other: "Turn") -> "Turn":
        vertically, horizontally = self.flipped_vertically, self.flipped_horizontally
        if other.transposed:
            vertically, horizontally = horizontally, vertically
        return Turn(
            self.transposed != other.transposed,
            vertically != other.flipped_vertically,
            horizontally != other.flipped_horizontally,
        )


@dataclass(frozen=True)
class Hung:
    pixels: NDArray[np.uint16]
    turn: Turn
    breast_box: tuple[int, int, int, int]
    """Left, top, right and bottom, in pixels."""


def hang(scan: Scan, side: str) -> Hung:
    """Without a side, the image stays as it was stored."""
    tissue = _tissue_mask(scan)
    turn = _turn_by_header(scan.header.orientation, side) if side else None
    if turn is None:
        # A specimen, a close-up or a screen capture has no chest wall to go by.
        is_whole_breast = set(scan.header.tags) <= {"synthetic"}
        turn = _turn_by_tissue(tissue, side) if side and is_whole_breast else Turn()
    pixels = np.ascontiguousarray(turn.apply(scan.pixels))
    return Hung(pixels, turn, _bounding_box(turn.apply(tissue), pixels.shape))


def _turn_by_header(orientation: tuple[str, str] | None, side: str) -> Turn | None:
    """PatientOrientation names where rows, then columns, point (PS3.3 C.7.6.1.1.1)."""
    if orientation is None:
        return None
    rightwards, downwards = orientation
    transposed = downwards.startswith(("A", "P"))
    if transposed:
        rightwards, downwards = downwards, rightwards
    if not rightwards.startswith(("A", "P")):
        return None
    # The axilla belongs at the top: towards the head, and on the breast's own side.
    upside_down = "H" in downwards or ("F" not in downwards and side in downwards)
    return Turn(transposed, upside_down, rightwards.startswith("P") != (side == "R"))


def _turn_by_tissue(tissue: NDArray[np.bool_], side: str) -> Turn:
    """A breast is tallest at the chest wall, which need not be at the edge of the image.

    Higher rows count for more, since a large breast hangs down and away from the chest wall, and
    the film's far edge can cut it where it is just as tall.
    """
    breast = _thickest_part(tissue)
    heights = np.trim_zeros(np.arange(len(breast), 0, -1) @ breast)
    edge = max(len(heights) // 8, 1)
    chest_wall_at_right = heights[-edge:].sum() > heights[:edge].sum()
    return Turn(flipped_horizontally=bool(chest_wall_at_right) != (side == "R"))


def _thickest_part(tissue: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Without the bright bars that a scanner leaves beside a film, which are tall but thin."""
    mask = np.pad(tissue, 1).astype(np.uint8)
    depths = cv2.distanceTransform(mask, cv2.DIST_C, 3)
    width = 2 * int(depths.max() / 2) + 1
    thick = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((width, width), dtype=np.uint8))
    _, labels = cv2.connectedComponents(thick)
    return labels == labels.flat[depths.argmax()]


def _tissue_mask(scan: Scan) -> NDArray[np.bool_]:
    """A small mask of the breast, without labels and film edges."""
    step = max(len(scan.pixels) // _THUMBNAIL_ROWS, 1)
    thumbnail = scan.greyscale.render(scan.pixels[::step, ::step])
    otsu, _ = cv2.threshold(thumbnail, 0, 1, cv2.THRESH_OTSU)
    # Otsu's level cuts into fat; a quarter of the way up from the background finds the skin.
    background = float(np.percentile(thumbnail, 10))
    bright = (thumbnail > background + (otsu - background) / 4).astype(np.uint8)
    solid = cv2.morphologyEx(bright, cv2.MORPH_OPEN, _FILM_EDGE_KERNEL, borderValue=0)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(solid)
    if count == 1:
        return np.ones(thumbnail.shape, dtype=bool)
    areas = stats[1:, cv2.CC_STAT_AREA]
    return np.isin(labels, 1 + np.flatnonzero(areas > areas.max() / 5))


def _bounding_box(tissue: NDArray[np.bool_], shape: tuple[int, ...]) -> tuple[int, int, int, int]:
    def extent(axis: int) -> tuple[int, int]:
        filled = np.flatnonzero(tissue.any(axis=1 - axis))
        scale, margin = shape[axis] / tissue.shape[axis], _MARGIN * shape[0]
        start, stop = filled[0] * scale - margin, (filled[-1] + 1) * scale + margin
        return max(int(start), 0), min(int(stop), shape[axis])

    (top, bottom), (left, right) = extent(0), extent(1)
    return left, top, right, bottom
