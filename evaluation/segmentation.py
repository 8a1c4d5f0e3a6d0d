"""How well a mask matches a lesion's outline."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage
from scipy.spatial import KDTree

from evaluation.mrmc.merit import auc, ratio

Mask = NDArray[np.bool_]

_SUBPIXEL_BITS = 4


def rasterise(contours: Iterable[ArrayLike], shape: tuple[int, int]) -> Mask:
    """Fill outlines whose points, x then y, are fractions of the image's width and height."""
    mask = np.zeros(shape, dtype=np.uint8)
    for contour in contours:
        pixels = np.asarray(contour, dtype=float) * shape[::-1] - 0.5
        points = np.rint(pixels * 2**_SUBPIXEL_BITS).astype(np.int32)
        cv2.fillPoly(mask, [points], 1, shift=_SUBPIXEL_BITS)
    return mask.view(bool)


def overlap(truth: Mask, predicted: Mask) -> dict[str, float]:
    """NaN where a measure has no basis, such as the sensitivity for an empty truth."""
    both, true, marked = (
        np.array(np.count_nonzero(m)) for m in (truth & predicted, truth, predicted)
    )
    either = true + marked - both
    return {
        "dice": float(ratio(2 * both, true + marked)),
        "iou": float(ratio(both, either)),
        "pixel_sensitivity": float(ratio(both, true)),
        "pixel_specificity": float(ratio(truth.size - either, truth.size - true)),
    }


def hd95(truth: Mask, predicted: Mask, spacing_mm: float) -> float:
    """The larger of the two directed 95th percentiles of distance between edges, as in MONAI.

    NaN if either mask is empty.
    """
    if not (truth.any() and predicted.any()):
        return np.nan
    one, other = (np.argwhere(m & ~ndimage.binary_erosion(m)) for m in (truth, predicted))
    distances = (KDTree(other).query(one)[0], KDTree(one).query(other)[0])
    return spacing_mm * max(float(np.percentile(each, 95)) for each in distances)


def pixel_auc(truth: Mask, probabilities: NDArray) -> float:
    return float(auc(probabilities.ravel().astype(float), truth.ravel()).values)
