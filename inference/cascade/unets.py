"""Associated-ResUNets, and the plainer U-Nets that it is compared with."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from inference.layers import conv_block, resized

_LEVELS = 4
_DILATIONS = (1, 6, 12, 18)


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, residual: bool) -> None:
        super().__init__()
        self.body = nn.Sequential(conv_block(inputs, outputs), conv_block(outputs, outputs))
        self.shortcut = conv_block(inputs, outputs, 1, activation=nn.Identity) if residual else None

    def forward(self, maps: Tensor) -> Tensor:
        return self.body(maps) + self.shortcut(maps) if self.shortcut else self.body(maps)


class Aspp(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(conv_block(inputs, outputs, dilation=d) for d in _DILATIONS)
        self.merge = conv_block(outputs, outputs, 1)

    def forward(self, maps: Tensor) -> Tensor:
        return self.merge(sum(branch(maps) for branch in self.branches))


class Gate(nn.Module):
    """Weights a skip connection by what the coarser maps find relevant."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weigh = nn.Sequential(
            conv_block(3 * width, width, 1), nn.Conv2d(width, 1, 1), nn.Sigmoid()
        )

    def forward(self, skip: Tensor, coarser: Tensor) -> Tensor:
        return skip * self.weigh(torch.cat([skip, coarser], dim=1))


class UNet(nn.Module):
    def __init__(self, inputs: int, width: int, name: str, *, is_second: bool = False) -> None:
        super().__init__()
        residual, associated = "resunet" in name, name.startswith("associated")
        widths = [width * 2**level for level in range(_LEVELS)]
        self.encoder = nn.ModuleList(
            Block(before + own * is_second, own, residual)
            for before, own in pairwise([inputs, *widths])
        )
        deepest = widths[-1], 2 * widths[-1]
        self.bridge = Aspp(*deepest) if associated else Block(*deepest, residual)
        is_gated = "aunet" in name or (residual and associated)
        self.gates = nn.ModuleList(Gate(own) for own in reversed(widths) if is_gated)
        self.decoder = nn.ModuleList(Block(3 * own, own, residual) for own in reversed(widths))

    def forward(self, maps: Tensor, earlier: list[Tensor]) -> list[Tensor]:
        """The decoder's maps, finest first. `earlier` holds those of the U-Net before."""
        skips = []
        for at, block in enumerate(self.encoder):
            skips.append(block(torch.cat([maps, *earlier[at : at + 1]], dim=1)))
            maps = functional.max_pool2d(skips[-1], 2)
        maps, decoded = self.bridge(maps), []
        for at, (block, skip) in enumerate(zip(self.decoder, reversed(skips), strict=True)):
            maps = resized(maps, skip)
            maps = block(torch.cat([maps, self.gates[at](skip, maps) if self.gates else skip], 1))
            decoded.append(maps)
        return decoded[::-1]


class Segmenter(nn.Module):
    def __init__(self, name: str, width: int) -> None:
        super().__init__()
        self.unets = nn.ModuleList([UNet(1, width, name)])
        if name.startswith("associated"):
            self.unets.append(UNet(1, width, name, is_second=True))
        self.output = nn.Conv2d(width, 1, 1)

    def forward(self, regions: Tensor) -> Tensor:
        decoded: list[Tensor] = []
        for unet in self.unets:
            decoded = unet(regions, decoded)
        return self.output(decoded[0])
