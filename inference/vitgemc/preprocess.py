"""The paper's input: each view cropped to the breast, with CC and MLO side by side."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from evaluation.errors import InputError
from inference.interface import Box, Breast, Heatmap

VIEWS = ("CC", "MLO")
# The paper gives no value for its fixed threshold.
_TISSUE_THRESHOLD = 12


@dataclass(frozen=True)
class Pair:
    pixels: NDArray[np.uint8]
    boxes: dict[str, Box]
    mirrored: bool

    def heatmaps(self, joined: NDArray[np.float32]) -> dict[str, Heatmap]:
        """Split a map of the pair, and undo the mirroring and cropping of each view."""
        halves = dict(zip(VIEWS, np.hsplit(joined, len(VIEWS)), strict=True))
        return {
            view: Heatmap(halves[view][:, ::-1] if self.mirrored else halves[view], box)
            for view, box in self.boxes.items()
        }


def prepare_pair(breast: Breast, rows: int) -> Pair:
    """Right breasts are mirrored, so that all face one way. A lone view fills both halves."""
    mirrored = breast.side == "R"
    crops, boxes = {}, {}
    for view in VIEWS:
        if view in breast.views:
            crop, boxes[view] = _crop_to_breast(breast.views[view])
            # Bilinear sampling, as in the paper, would skip calcifications when shrinking.
            crop = cv2.resize(crop, (rows // 2, rows), interpolation=cv2.INTER_AREA)
            crops[view] = crop[:, ::-1] if mirrored else crop
    if not crops:
        raise InputError("The breast has neither a CC nor an MLO view.")
    lone = next(iter(crops.values()))
    return Pair(np.hstack([crops.get(view, lone) for view in VIEWS]), boxes, mirrored)


def _crop_to_breast(image: NDArray[np.uint8]) -> tuple[NDArray, Box]:
    darkest, brightest = int(image.min()), int(image.max())
    if darkest == brightest:
        raise InputError("A view is blank.")
    gain = 255 / (brightest - darkest)
    scaled = cv2.convertScaleAbs(image, alpha=gain, beta=-darkest * gain)
    tissue = (scaled > _TISSUE_THRESHOLD).view(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(tissue, connectivity=8)
    largest = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    left, top, width, height = stats[largest, :4].tolist()
    region = np.s_[top : top + height, left : left + width]
    rows, columns = image.shape
    box = (left / columns, top / rows, (left + width) / columns, (top + height) / rows)
    return scaled[region] * (labels[region] == largest), box
