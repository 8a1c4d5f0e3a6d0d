"""Grey scale (DICOM PS3.3 C.11), resolved into lookup tables once, at import.

Pixels are stored shifted so that higher is brighter and padding is zero. That loses nothing, and
leaves the viewer and the models with nothing to know about DICOM.
"""

import base64
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from evaluation.errors import InputError

Floats = NDArray[np.float64]
Curve = Callable[[Floats], Floats]
_WORD_VALUES = 2**16


@dataclass(frozen=True)
class Window:
    """`table[v - first]` is the grey level of stored value v; beyond its ends, the end values."""

    name: str
    first: int
    table: bytes


@dataclass(frozen=True)
class Greyscale:
    windows: list[Window]
    """The one that a reader sees first, then the file's alternatives."""
    highest: int
    padded: bool

    def render(self, pixels: NDArray[np.uint16]) -> NDArray[np.uint8]:
        window = self.windows[0]
        table = np.frombuffer(window.table, dtype=np.uint8)
        lookup = table.take(np.arange(self.highest + 1) - window.first, mode="clip")
        if self.padded:
            lookup[0] = 0
        return lookup[pixels]

    def as_json(self) -> dict[str, Any]:
        windows = [
            vars(window) | {"table": base64.b64encode(zlib.compress(window.table)).decode()}
            for window in self.windows
        ]
        return vars(self) | {"windows": windows}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        windows = [
            Window(each["name"], each["first"], zlib.decompress(base64.b64decode(each["table"])))
            for each in stored["windows"]
        ]
        return cls(windows, stored["highest"], stored["padded"])


def window_curve(centre: float, width: float, function: str) -> Curve:
    """The VOI LUT Functions of C.11.2.1.2 and C.11.2.1.3, from modality values to 0..1."""
    if function == "SIGMOID":
        return lambda x: 0.5 + 0.5 * np.tanh(2 * (x - centre) / width)
    if function != "LINEAR_EXACT":
        centre, width = centre - 0.5, width - 1
    if width <= 0:
        return lambda x: (x > centre).astype(float)
    return lambda x: np.clip((x - centre) / width + 0.5, 0, 1)


def table_curve(outputs: NDArray, first_input: int) -> Curve:
    """An item of a Modality or VOI LUT Sequence (C.11.1.1.1, C.11.2.1.1)."""
    floats = outputs.astype(float)
    return lambda x: floats.take(np.rint(x).astype(np.int64) - first_input, mode="clip")


def resolve(
    decoded: NDArray,
    curves: Sequence[tuple[str, Curve]] = (),
    *,
    to_modality: Curve = lambda values: values,
    inverted: bool = False,
    padding: tuple[int, int] | None = None,
) -> tuple[NDArray[np.uint16], Greyscale]:
    """Return the pixels to store and their tables. `inverted` applies after the curves."""
    words = decoded.astype(np.uint16, copy=False)
    value_of_word = np.arange(_WORD_VALUES, dtype=np.uint16)
    value_of_word = value_of_word.view("i2" if decoded.dtype.kind == "i" else "u2").astype(int)
    occurs = cv2.calcHist([words], [0], None, [_WORD_VALUES], [0, _WORD_VALUES]).ravel() > 0
    is_padding = np.zeros(_WORD_VALUES, dtype=bool)
    if padding:
        is_padding = (value_of_word >= min(padding)) & (value_of_word <= max(padding))
    real = value_of_word[occurs & ~is_padding]
    if len(real) < 2:
        raise InputError("The image is blank.")

    low, high = int(real.min()), int(real.max())
    ends = to_modality(np.array([low, high], dtype=float))
    direction = -1 if inverted != bool(ends[0] > ends[1]) else 1
    padded = bool((occurs & is_padding).any())
    origin = (low if direction > 0 else high) - direction * padded
    highest = min(high - low + padded, _WORD_VALUES - 1)
    stored_of_word = np.where(is_padding, 0, direction * (value_of_word - origin)).clip(0, highest)

    if not curves:
        # Deep files seldom fill the range that they declare; 8-bit ones were saved as they look.
        if decoded.dtype == np.uint8:
            ends = to_modality(np.array([0.0, 255.0]))
        curves = [("Full range", window_curve(ends.mean(), np.ptp(ends), "LINEAR_EXACT"))]
    # Tables run past the pixels' range, so that a dragged window still reaches black and white.
    domain = np.arange(-highest, 2 * highest + 1)
    modality_values = to_modality((origin + direction * domain).astype(float))
    windows: dict[tuple[int, bytes], Window] = {}
    for name, curve in curves:
        brightness = 1 - curve(modality_values) if inverted else curve(modality_values)
        window = _trimmed(name, -highest, np.rint(255 * brightness).astype(np.uint8))
        windows.setdefault((window.first, window.table), window)
    stored = stored_of_word.astype(np.uint16)[words]
    return stored, Greyscale(list(windows.values()), highest, padded)


def _trimmed(name: str, first: int, table: NDArray[np.uint8]) -> Window:
    changes = np.flatnonzero(np.diff(table))
    start, stop = (int(changes[0]), int(changes[-1]) + 2) if len(changes) else (0, 1)
    return Window(name, first + start, table[start:stop].tobytes())
