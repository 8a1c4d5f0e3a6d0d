"""Finding the breast in a view."""

import cv2
import numpy as np
from numpy.typing import NDArray

from evaluation.errors import InputError
from inference.interface import Box, Breast

VIEWS = ("CC", "MLO")
# The BINA paper gives no value for its fixed threshold.
_TISSUE_THRESHOLD = 12

Pixels = NDArray[np.uint8]


def scaled_views(breast: Breast) -> dict[str, Pixels]:
    """CC and MLO, each stretched from its minimum to its maximum."""
    scaled = {}
    for view in (view for view in VIEWS if view in breast.views):
        darkest, brightest = int(breast.views[view].min()), int(breast.views[view].max())
        if darkest == brightest:
            raise InputError(f"The {view} view is blank.")
        gain = 255 / (brightest - darkest)
        stretched = cv2.convertScaleAbs(breast.views[view], alpha=gain, beta=-darkest * gain)
        scaled[view] = np.asarray(stretched, dtype=np.uint8)
    if not scaled:
        raise InputError("The breast has neither a CC nor an MLO view.")
    return scaled


def crop_to_breast(image: Pixels, tissue: NDArray[np.bool_] | None = None) -> tuple[Pixels, Box]:
    """The largest 8-connected region of tissue, alone on black, and where it lay."""
    tissue = image > _TISSUE_THRESHOLD if tissue is None else tissue
    _, labels, stats, _ = cv2.connectedComponentsWithStats(tissue.view(np.uint8), connectivity=8)
    largest = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    left, top, width, height = stats[largest, :4].tolist()
    region = np.s_[top : top + height, left : left + width]
    rows, columns = image.shape
    box = (left / columns, top / rows, (left + width) / columns, (top + height) / rows)
    return image[region] * (labels[region] == largest), box
