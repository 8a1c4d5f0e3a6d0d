"""From a detector's raw output to boxes: anchors, the loss, merging copies, and the fusion."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from torch import Tensor
from torch.nn import functional
from torchvision import ops

from inference.cascade.yolo import ANCHORS_A_CELL, STRIDES

_LARGEST_RATIO = 4
# A box of no size has no proportions, and its CIoU is NaN.
_SMALLEST_SIDE_PIXELS = 0.01
_SAME_LESION_IOU = 0.2
_MOST_CANDIDATES = 200


class Boxes(NamedTuple):
    corners: Tensor
    """Left, top, right and bottom, in pixels."""
    kinds: Tensor
    scores: Tensor

    def select(self, which: Tensor) -> "Boxes":
        return Boxes(*(each[which] for each in self))

    @classmethod
    def join(cls, several: Sequence["Boxes"]) -> "Boxes":
        return cls(*(torch.cat(each) for each in zip(*several, strict=True)))


def fit_anchors(sizes: NDArray, seed: int) -> Tensor:
    """By stride and anchor, a width and height: k-means of the lesions' logarithms, by area."""
    count = len(STRIDES) * ANCHORS_A_CELL
    both_ways = np.log(np.concatenate([sizes, sizes[:, ::-1]]))  # Training turns the images.
    distinct = min(len(np.unique(both_ways.round(2), axis=0)), count)
    centres = np.exp(KMeans(distinct, random_state=seed).fit(both_ways).cluster_centers_)
    ordered = centres[np.argsort(centres.prod(axis=1))][np.arange(count) * distinct // count]
    return torch.tensor(ordered, dtype=torch.float32).view(len(STRIDES), ANCHORS_A_CELL, 2)


class Grid(NamedTuple):
    """Every anchor of an image, in the detector's order."""

    centres: Tensor
    strides: Tensor
    sizes: Tensor

    @classmethod
    def over(cls, shape: Sequence[int], anchors: Tensor) -> "Grid":
        scales = []
        for stride, own in zip(STRIDES, anchors, strict=True):
            cells = torch.cartesian_prod(*(torch.arange(side // stride) for side in shape)).flip(1)
            centres = ((cells + 0.5) * stride).repeat_interleave(len(own), dim=0).to(own)
            strides = torch.full_like(centres[:, :1], stride)
            scales.append((centres, strides, own.repeat(len(cells), 1)))
        return cls(*(torch.cat(each) for each in zip(*scales, strict=True)))

    def decode(self, raw: Tensor) -> Tensor:
        """A centre moves up to one cell, and a size grows up to fourfold."""
        terms = 2 * raw[..., :4].sigmoid()
        centres = self.centres + (terms[..., :2] - 1) * self.strides
        sizes = (terms[..., 2:] ** 2 * self.sizes).clamp(min=_SMALLEST_SIDE_PIXELS)
        return torch.cat([centres - sizes / 2, centres + sizes / 2], dim=-1)

    def assign(self, corners: Tensor) -> Tensor:
        """Each anchor's lesion, or −1: near its centre, of a like size or else the likest."""
        centres, sizes = ops.box_convert(corners, "xyxy", "cxcywh").chunk(2, dim=1)
        is_near = ((centres - self.centres[:, None]).abs() < self.strides[:, None]).all(dim=2)
        misfit = (sizes / self.sizes[:, None]).log().abs().amax(dim=2).where(is_near, torch.inf)
        limit = misfit.amin(dim=0).clamp(min=np.log(_LARGEST_RATIO))
        least, lesion = misfit.where(misfit <= limit, torch.inf).min(dim=1)
        return lesion.where(least.isfinite(), -1)


def detection_loss(raw: Tensor, grid: Grid, lesions: Sequence[Boxes]) -> Tensor:
    """CIoU for boxes and cross-entropy for the rest, for each anchor that has a lesion."""
    objects, total = torch.zeros_like(raw[..., 4]), raw.new_zeros(())
    for at, own in enumerate(lesions):
        if len(own.corners):
            assigned = grid.assign(own.corners)
            chosen = assigned >= 0
            objects[at], target = chosen, own.select(assigned[chosen])
            boxes = grid.decode(raw[at])[chosen]
            total = total + 2 * ops.complete_box_iou_loss(boxes, target.corners, "sum")
            total = total + functional.cross_entropy(
                raw[at, chosen, 5:], target.kinds, reduction="sum"
            )
    total = total + functional.binary_cross_entropy_with_logits(
        raw[..., 4], objects, reduction="sum"
    )
    return total / objects.sum().clamp(min=ANCHORS_A_CELL * len(raw))


def candidates(raw: Tensor, grid: Grid, kinds: Sequence[int]) -> Boxes:
    """One image's boxes from one head, which knows these kinds."""
    found = Boxes(
        grid.decode(raw),
        raw.new_tensor(kinds).long()[raw[:, 5:].argmax(dim=1)],
        raw[:, 4].sigmoid(),
    )
    return found.select(found.scores.topk(min(_MOST_CANDIDATES, len(raw))).indices)


def merge_copies(copies: Sequence[Boxes]) -> Boxes:
    """Average the boxes that agree. A copy that misses a lesion counts as a score of zero."""
    every = Boxes.join(copies)
    leaders = _distinct(every)
    agree = ops.box_iou(leaders.corners, every.corners) > _SAME_LESION_IOU
    weights = agree * every.scores
    by_copy = weights.split([len(each.scores) for each in copies], dim=1)
    scores = sum(own.amax(dim=1) for own in by_copy) / len(copies)
    corners = functional.normalize(weights, p=1) @ every.corners
    return Boxes(corners, leaders.kinds, torch.as_tensor(scores))


def fuse(single: Boxes, multi: Boxes, single_threshold: float, multi_threshold: float) -> Boxes:
    """The single-class detectors' boxes, and the multi-class detector's where they have none."""
    single = _distinct(single.select(single.scores >= single_threshold))
    multi = multi.select(multi.scores >= multi_threshold)
    is_new = (ops.box_iou(multi.corners, single.corners) <= _SAME_LESION_IOU).all(dim=1)
    return Boxes.join([single, multi.select(is_new)])


def _distinct(boxes: Boxes) -> Boxes:
    return boxes.select(ops.nms(boxes.corners, boxes.scores, _SAME_LESION_IOU))
