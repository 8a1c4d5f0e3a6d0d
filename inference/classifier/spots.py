"""A classifier of single cells of the feature map, taught by the cancers that are marked.

A breast's label says that there is a cancer somewhere; its box says where, and so teaches more.
"""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from inference.classifier.preprocess import Crops, network_images
from inference.interface import Box, Example, Floats
from inference.run import Shelf

_CELLS_SCORED = 4
_NORMAL_CELLS_AN_IMAGE = 12
_COVERED_SHARE = 0.6


def spot_scores(maps: Tensor, weights: Tensor) -> Tensor:
    """By image, the mean score of its most suspicious cells."""
    scores = _cells(maps) @ weights
    return scores.topk(min(_CELLS_SCORED, scores.shape[1])).values.mean(dim=1)


def _cells(maps: Tensor) -> Tensor:
    return functional.layer_norm(maps.flatten(2).mT.float(), maps.shape[1:2])


class Spots:
    """Each training breast's cells to learn from: its cancers', or some of a breast with none."""

    def __init__(
        self, examples: Sequence[Example], crops: Shelf, maps: Shelf, joined: bool, seed: int
    ) -> None:
        self._maps, self._labels = maps, np.array([each.malignant for each in examples])
        rng, self._samples = np.random.default_rng(seed), []
        for at, example in enumerate(examples):
            own = maps[at]["maps"]
            cells = _cells(torch.tensor(own)).flatten(0, 1).numpy()
            if example.malignant:
                grid = (own.shape[2], own.shape[3] // (1 + joined))
                marked = _cancer_cells(example, Crops.from_arrays(crops[at]), grid)
                chosen = np.flatnonzero(network_images(marked, joined=joined))
            else:
                chosen = rng.integers(len(cells), size=_NORMAL_CELLS_AN_IMAGE * len(own))
            self._samples.append(cells[chosen])

    def samples(self, breasts: Sequence[int]) -> tuple[Floats, NDArray[np.bool_]]:
        own = [self._samples[at] for at in breasts]
        return np.concatenate(own), np.repeat(self._labels[breasts], list(map(len, own)))

    def scores(self, breasts: Sequence[int], weights: Floats) -> Floats:
        maps = (torch.tensor(self._maps[at]["maps"]) for at in breasts)
        return np.array([spot_scores(own, torch.tensor(weights)).mean().item() for own in maps])


def _cancer_cells(example: Example, crops: Crops, grid: tuple[int, int]) -> NDArray[np.uint8]:
    """By view, row and column."""
    marked = np.zeros((len(crops.boxes), *grid), dtype=np.uint8)
    for own, (view, crop) in zip(marked, crops.boxes.items(), strict=True):
        for lesion in example.lesions:
            if lesion.view == view and lesion.malignant is not False:
                covered = _coverage(lesion.box, crop, grid)
                own |= (covered > 0) & (covered >= _COVERED_SHARE * covered.max())
    return marked[..., ::-1] if crops.mirrored else marked


def _coverage(box: Box, crop: Box, grid: tuple[int, int]) -> NDArray[np.float64]:
    across, down = (
        np.diff(np.linspace(crop[at], crop[at + 2], cells + 1).clip(box[at], box[at + 2]))
        for at, cells in enumerate(grid[::-1])
    )
    return np.outer(down, across)
