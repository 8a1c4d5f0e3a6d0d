"""The BINA paper's input: each view cropped to the breast, and twice as tall as it is wide."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from inference.interface import Box, Breast, Floats, Heatmap
from inference.run import Arrays
from inference.tissue import VIEWS, Pixels, crop_to_breast, scaled_views


@dataclass(frozen=True)
class Crops:
    pixels: Pixels
    """By view, row and column."""
    boxes: dict[str, Box]
    mirrored: bool

    def heatmaps(self, maps: Sequence[Floats], *, joined: bool) -> dict[str, Heatmap]:
        """Undo the joining, mirroring and cropping."""
        if joined:
            halves = np.hsplit(np.repeat(maps[0], 1 + maps[0].shape[1] % 2, axis=1), len(VIEWS))
            maps = [halves[VIEWS.index(view)] for view in self.boxes]
        return {
            view: Heatmap(values[:, ::-1] if self.mirrored else values, box)
            for (view, box), values in zip(self.boxes.items(), maps, strict=True)
        }

    def as_arrays(self) -> Arrays:
        boxes = {view: np.array(box) for view, box in self.boxes.items()}
        return {"pixels": self.pixels, "mirrored": np.array(self.mirrored), **boxes}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Crops":
        boxes = {view: tuple(arrays[view]) for view in VIEWS if view in arrays}
        return cls(arrays["pixels"], boxes, bool(arrays["mirrored"]))


def crop_views(breast: Breast, rows: int) -> Crops:
    """Right breasts are mirrored, so that all face one way."""
    mirrored = breast.side == "R"
    crops, boxes = [], {}
    for view, image in scaled_views(breast).items():
        crop, boxes[view] = crop_to_breast(image)
        # Bilinear sampling, as in the paper, would skip calcifications when shrinking.
        resized = cv2.resize(crop, (rows // 2, rows), interpolation=cv2.INTER_AREA)
        crops.append(resized[:, ::-1] if mirrored else resized)
    return Crops(np.array(crops), boxes, mirrored)


def network_images(views: Pixels, *, joined: bool) -> Pixels:
    """Each view by itself, or one square of CC beside MLO in which a lone view is repeated."""
    return np.hstack([views[0], views[-1]])[None] if joined else views
