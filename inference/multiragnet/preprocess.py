"""The paper's input: masked, padded, denoised, equalised, and matched to the training images."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.signal import wiener

from inference.framing import Frame
from inference.interface import Breast, Floats
from inference.tissue import Pixels, crop_to_breast, scaled_views

_CLAHE = {"clipLimit": 2.0, "tileGridSize": (8, 8)}
_MORPHOLOGY = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
_LOGARITHM = np.rint(255 * np.log1p(np.arange(256)) / np.log(256)).astype(np.uint8)
_QUANTILES = np.linspace(0, 1, 256)


def frame_views(breast: Breast, shape: tuple[int, int]) -> dict[str, Frame]:
    """Zero is the background, and tissue is never zero."""
    frames = {}
    for view, image in scaled_views(breast).items():
        crop, box = crop_to_breast(image, _otsu_mask(image))
        frame = Frame.fit(crop, box, shape, mirrored=breast.side == "R")
        with np.errstate(divide="ignore", invalid="ignore"):  # Flat background has no variance.
            smooth = np.nan_to_num(wiener(frame.pixels.astype(np.float32), 3))
        equalised = cv2.createCLAHE(**_CLAHE).apply(cv2.convertScaleAbs(smooth))  # type: ignore[arg-type]
        frames[view] = replace(frame, pixels=np.maximum(equalised, 1) * (frame.pixels > 0))
    return frames


def _otsu_mask(image: Pixels) -> NDArray[np.bool_]:
    """On the logarithm, or the threshold would part fat from gland rather than skin from air."""
    _, mask = cv2.threshold(cv2.LUT(image, _LOGARITHM), 0, 1, cv2.THRESH_OTSU)
    closed = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _MORPHOLOGY)
    opened = cv2.morphologyEx(closed, cv2.MORPH_OPEN, _MORPHOLOGY)
    return np.asarray(opened if opened.any() else closed, dtype=bool)


@dataclass(frozen=True)
class Template:
    """The mean quantiles of the training images' tissue."""

    levels: Floats

    @classmethod
    def fit(cls, images: Iterable[Pixels]) -> Self:
        quantiles = [np.searchsorted(_cumulative(image), _QUANTILES) for image in images]
        return cls(np.mean(quantiles, axis=0, dtype=np.float32).clip(1, 255))

    def match(self, image: Pixels) -> Pixels:
        table = np.interp(_cumulative(image), _QUANTILES, self.levels).round().astype(np.uint8)
        table[0] = 0
        return np.asarray(cv2.LUT(image, table), dtype=np.uint8)

    def standardise(self, image: Pixels) -> Floats:
        return self.z_scores(np.divide(self.match(image), 255, dtype=np.float32))

    def z_scores(self, matched: Floats) -> Floats:
        """Of an image from 0 to 1. Matched tissue has the template's own mean and SD."""
        return (255 * matched - self.levels.mean()) / max(self.levels.std(), 1)


def _cumulative(image: Pixels) -> NDArray[np.float64]:
    counts = np.bincount(image.ravel(), minlength=256)
    counts[0] = 0
    return counts.cumsum() / max(counts.sum(), 1)


def clinical_features(breast: Breast) -> Floats:
    """Age, whether it is known, and the density. What is unknown is zero."""
    age = [0, 0] if breast.age is None else [(breast.age - 55) / 15, 1]
    return np.array([*age, *(breast.density == each for each in "ABCD")], dtype=np.float32)
