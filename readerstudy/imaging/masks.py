"""Lesion masks: images in which every pixel that is not zero belongs to a lesion."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from evaluation.errors import InputError

# Lossy compression blurs a mask's edge, but leaves nearly all pixels at one of its two levels.
_LEVEL_TOLERANCE, _SHARE_AT_LEVELS = 0.05, 0.98
_MOST_LABELS = 16
_CONTOUR_ERROR_PIXELS = 0.75


@dataclass(frozen=True)
class Mask:
    size: tuple[int, int]
    """Width and height."""
    contours: list[NDArray[np.floating]]
    """Around each region, largest first, through the centres of its outermost pixels."""


def trace(pixels: NDArray) -> Mask:
    sample, highest = pixels[::4, ::4], int(pixels.max())
    tolerance = _LEVEL_TOLERANCE * highest
    if len(np.unique(sample)) <= _MOST_LABELS and highest < 255:
        inside = pixels > 0
    elif np.mean((sample <= tolerance) | (sample >= highest - tolerance)) >= _SHARE_AT_LEVELS:
        inside = pixels > highest / 2
    else:
        raise InputError("It is named as a mask, but is an ordinary image, such as a crop.")
    found, _ = cv2.findContours(inside.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    contours = [
        cv2.approxPolyDP(contour, _CONTOUR_ERROR_PIXELS, closed=True)[:, 0] + 0.5
        for contour in sorted(found, key=cv2.contourArea, reverse=True)
    ]
    return Mask((pixels.shape[1], pixels.shape[0]), contours)
