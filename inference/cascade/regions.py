"""The enlarged squares around boxes that the segmenter and the classifier are given."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from inference.interface import Box
from inference.networks import best_device
from inference.tissue import Pixels
from inference.windows import Window, uniform

_ENLARGEMENT = 1.8
_SMALLEST_SIDE_PIXELS = 16
_SPREAD = 0.25
_DRIFT = 0.08
# Spicules are the best sign of a cancer, and lie outside its mask.
_MARGIN_SHARE = 0.15


def region_around(box: Box, pixels: int, *, jittered: bool = False) -> Window:
    """Jittered, it is as far off as a detector's box may be, and turned at random."""
    start, stop = np.reshape(box, (2, 2))
    side = max(_ENLARGEMENT * (stop - start).max(), _SMALLEST_SIDE_PIXELS)
    centre, shape = (start + stop) / 2, (pixels, pixels)
    if not jittered:
        return Window.around(centre, shape, pixels / side)
    drift = side * np.array([uniform(-_DRIFT, _DRIFT) for _ in centre])
    return Window.random(centre + drift, shape, pixels / side, _SPREAD, degrees=180)


def cut_regions(images: Sequence[Pixels], windows: Sequence[Window]) -> Tensor:
    """Less each one's own mean, since a lesion stands out from its surroundings."""
    cuts = np.array([window.cut(image) for image, window in zip(images, windows, strict=True)])
    regions = torch.tensor(cuts[:, None], device=best_device())
    return 8 * (regions - regions.mean(dim=(2, 3), keepdim=True))


def masked_patches(regions: Tensor, masks: Tensor, pixels: int) -> Tensor:
    reach = round(_MARGIN_SHARE * regions.shape[2])
    kept = functional.max_pool2d(masks.to(regions), 2 * reach + 1, 1, reach)
    return functional.interpolate(regions * kept, pixels, mode="bilinear", antialias=True)
