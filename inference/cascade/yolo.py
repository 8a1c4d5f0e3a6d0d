"""YOLOv7's layers, after Wang, Bochkovskiy and Liao (CVPR 2023)."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from inference import layers
from inference.networks import as_input

STRIDES = (8, 16, 32)
ANCHORS_A_CELL = 3
_RARE_LOGIT = -6.0

_conv = partial(layers.conv_block, activation=nn.SiLU)


class Elan(nn.Module):
    """Two shortcuts and the stages of a chain, joined.

    With `expansion` above one it is E-ELAN: the chain runs in that many groups, and the last
    convolution adds the groups' merged maps together.
    """

    def __init__(
        self, inputs: int, hidden: int, outputs: int, expansion: int, in_neck: bool
    ) -> None:
        super().__init__()
        self._expansion = expansion
        self.shortcuts = _conv(inputs, 2 * hidden, 1)
        wide = expansion * hidden
        if in_neck:
            widths = [wide, *[wide // 2] * 4]
            stages = [_conv(*pair, groups=expansion) for pair in pairwise(widths)]
        else:
            widths = [wide] * 3
            stages = [
                nn.Sequential(*(_conv(wide, wide, groups=expansion) for _ in range(2)))
                for _ in range(2)
            ]
        self.chain = nn.ModuleList(stages)
        self.merge = _conv(2 * hidden + sum(widths[1:]), outputs, 1)

    def forward(self, maps: Tensor) -> Tensor:
        parts = [self.shortcuts(maps)]
        maps = torch.cat([parts[0].chunk(2, dim=1)[1]] * self._expansion, dim=1)
        for stage in self.chain:
            parts.append(maps := stage(maps))
        return self.merge(torch.cat(parts, dim=1))


class Halve(nn.Module):
    """By pooling and by a strided convolution, side by side."""

    def __init__(self, inputs: int, each: int) -> None:
        super().__init__()
        self.pooled = nn.Sequential(nn.MaxPool2d(2), _conv(inputs, each, 1))
        self.strided = nn.Sequential(_conv(inputs, each, 1), _conv(each, each, 3, 2))

    def forward(self, maps: Tensor) -> Tensor:
        return torch.cat([self.pooled(maps), self.strided(maps)], dim=1)


class Pyramid(nn.Module):
    """Spatial pyramid pooling beside a shortcut."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.before = nn.Sequential(
            _conv(inputs, width, 1), _conv(width, width), _conv(width, width, 1)
        )
        self.after = nn.Sequential(_conv(4 * width, width, 1), _conv(width, width))
        self.shortcut, self.merge = _conv(inputs, width, 1), _conv(2 * width, width, 1)

    def forward(self, maps: Tensor) -> Tensor:
        pooled = [self.before(maps)]
        for _ in range(3):  # Windows of 5, 9 and 13.
            pooled.append(functional.max_pool2d(pooled[-1], 5, 1, 2))
        return self.merge(torch.cat([self.after(torch.cat(pooled, 1)), self.shortcut(maps)], 1))


class RepConv(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.wide, self.narrow = (
            layers.conv_block(inputs, outputs, kernel, activation=nn.Identity) for kernel in (3, 1)
        )

    def forward(self, maps: Tensor) -> Tensor:
        return functional.silu(self.wide(maps) + self.narrow(maps))


class ElanBackbone(nn.Module):
    def __init__(self, w: int, expansion: int) -> None:
        super().__init__()
        elan = partial(Elan, expansion=expansion, in_neck=False)
        self.channels = (8 * w, 16 * w, 16 * w)
        self.stem = nn.Sequential(
            _conv(1, w // 2),
            _conv(w // 2, w, 3, 2),
            _conv(w, w),
            _conv(w, 2 * w, 3, 2),
            elan(2 * w, w, 4 * w),
        )
        self.stages = nn.ModuleList(
            nn.Sequential(Halve(inputs * w, inputs * w // 2), elan(inputs * w, hidden * w, outputs))
            for inputs, hidden, outputs in zip((4, 8, 16), (2, 4, 4), self.channels, strict=True)
        )

    def forward(self, grey: Tensor) -> list[Tensor]:
        maps = self.stem(4 * grey[:, None] - 2)
        return [maps := stage(maps) for stage in self.stages]


class TimmBackbone(nn.Module):
    """Its maps at the three strides. `network` is made with `features_only`."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network, reductions = network, network.feature_info.reduction()
        self._stages = [reductions.index(stride) for stride in STRIDES]
        self.channels = [network.feature_info.channels()[at] for at in self._stages]

    def forward(self, grey: Tensor) -> list[Tensor]:
        maps = self.network(as_input(grey, self.network))
        return [maps[at] for at in self._stages]


class Detector(nn.Module):
    """One trunk with a head for each of `classes`, which counts the kinds that it tells apart."""

    def __init__(self, backbone: Any, w: int, expansion: int, classes: Sequence[int]) -> None:
        super().__init__()
        elan = partial(Elan, expansion=expansion, in_neck=True)
        fine, middle, coarse = backbone.channels
        self.backbone, self.pyramid = backbone, Pyramid(coarse, 8 * w)
        self.reduce = nn.ModuleList([_conv(8 * w, 4 * w, 1), _conv(4 * w, 2 * w, 1)])
        self.lateral = nn.ModuleList([_conv(middle, 4 * w, 1), _conv(fine, 2 * w, 1)])
        self.upwards = nn.ModuleList([elan(8 * w, 4 * w, 4 * w), elan(4 * w, 2 * w, 2 * w)])
        self.halve = nn.ModuleList([Halve(2 * w, 2 * w), Halve(4 * w, 4 * w)])
        self.downwards = nn.ModuleList([elan(8 * w, 4 * w, 4 * w), elan(16 * w, 8 * w, 8 * w)])
        self.heads = nn.ModuleList(
            nn.ModuleList(_head(each * w, count) for each in (2, 4, 8)) for count in classes
        )

    def forward(self, grey: Tensor) -> list[Tensor]:
        """For each head, by image and anchor: four box terms, objectness, and the classes."""
        fine, middle, coarse = self.backbone(grey)
        path = [self.pyramid(coarse)]
        for at, skip in enumerate((middle, fine)):
            finer = functional.interpolate(self.reduce[at](path[-1]), scale_factor=2)
            path.append(self.upwards[at](torch.cat([finer, self.lateral[at](skip)], dim=1)))
        scales = [path.pop()]
        for halve, block in zip(self.halve, self.downwards, strict=True):
            scales.append(block(torch.cat([halve(scales[-1]), path.pop()], dim=1)))
        return [
            torch.cat([_by_anchor(layer(m)) for layer, m in zip(head, scales, strict=True)], dim=1)  # type: ignore[call-overload]
            for head in self.heads
        ]


def _head(inputs: int, classes: int) -> nn.Module:
    output = nn.Conv2d(2 * inputs, ANCHORS_A_CELL * (5 + classes), 1)
    with torch.no_grad():
        output.get_parameter("bias").view(ANCHORS_A_CELL, -1)[:, 4] = _RARE_LOGIT
    return nn.Sequential(RepConv(inputs, 2 * inputs), output)


def _by_anchor(maps: Tensor) -> Tensor:
    return maps.permute(0, 2, 3, 1).reshape(len(maps), -1, maps.shape[1] // ANCHORS_A_CELL).float()
