"""Pieces that the segmenting networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_BOUNDARY_PIXELS = 7
_BOUNDARY_WEIGHT = 4


def conv_block(
    inputs: int,
    outputs: int,
    kernel: int = 3,
    stride: int = 1,
    *,
    dilation: int = 1,
    groups: int = 1,
    activation: type[nn.Module] = nn.ReLU,
) -> nn.Sequential:
    padding = dilation * (kernel // 2)
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), activation())


def resized(maps: Tensor, like: Tensor) -> Tensor:
    return functional.interpolate(maps, like.shape[2:], mode="bilinear")


def mask_loss(logits: Tensor, masks: Tensor) -> Tensor:
    """Dice over the batch, by channel, plus cross-entropy weighted towards the masks' edges."""
    logits = logits.float()
    nearby = functional.avg_pool2d(masks, _BOUNDARY_PIXELS, 1, _BOUNDARY_PIXELS // 2)
    weights = 1 + _BOUNDARY_WEIGHT * 2 * (nearby - masks).abs()
    entropy = functional.binary_cross_entropy_with_logits(logits, masks, weights)
    chances = logits.sigmoid()
    overlap, total = (torch.sum(each, (0, 2, 3)) for each in (chances * masks, chances + masks))
    return entropy + 1 - ((2 * overlap + 1) / (total + 1)).mean()
