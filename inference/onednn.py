"""Faster frozen layers on a CPU, with the same weights and the same fp32 sums.

torch's own linear kernel is half as fast as oneDNN's on some CPUs.
"""

from functools import lru_cache

import torch
from timm.layers.activations import GELU
from timm.layers.mlp import Mlp
from timm.models.convnext import ConvNeXtBlock
from torch import Tensor, nn

_BAND_BYTES = 16 * 2**20
# A ViT-Base router and one ConvNeXt-Base expert. A copy for every expert would double the memory.
_PACKED_LAYERS = 128


@lru_cache(_PACKED_LAYERS)
def _packed(weight: Tensor, version: int) -> Tensor:
    """A copy in the order that the kernel reads. Loading other weights changes `version`."""
    return torch.ops.mkldnn._reorder_linear_weight(weight.contiguous())


def _is_plain_inference(layer: nn.Module, input: Tensor) -> bool:
    is_fp32 = input.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    if not (input.is_cpu and is_fp32) or input.requires_grad:
        return False
    return not any(each.requires_grad or each.is_inference() for each in layer.parameters())


class _Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return self.fused(input) if _is_plain_inference(self, input) else super().forward(input)

    def fused(self, input: Tensor, activation: str = "none") -> Tensor:
        weight = _packed(self.weight, self.weight._version)
        return torch.ops.mkldnn._linear_pointwise(input, weight, self.bias, activation, [], "none")


class _Mlp(Mlp):
    fc1: _Linear

    def forward(self, x: Tensor) -> Tensor:
        if self.training or not _is_plain_inference(self, x):
            return super().forward(x)
        return self.fc2(self.norm(self.fc1.fused(x, "gelu")))


class _ConvNeXtBlock(ConvNeXtBlock):
    """A band of pixels at a time, so that the wide hidden layer stays in the processor's cache."""

    mlp: _Mlp
    gamma: nn.Parameter

    def forward(self, x: Tensor) -> Tensor:
        if self.training or not _is_plain_inference(self, x):
            return super().forward(x)
        maps = self.conv_dw(x).movedim(1, -1).contiguous()
        pixels, shortcuts = maps.flatten(0, -2), self.shortcut(x).movedim(1, -1).flatten(0, -2)
        size = max(_BAND_BYTES // (x.element_size() * self.mlp.fc1.out_features), 1)
        for band, shortcut in zip(pixels.split(size), shortcuts.split(size), strict=True):
            torch.addcmul(shortcut, self.mlp(self.norm(band)), self.gamma, out=band)
        return maps.movedim(-1, 1)


def use_onednn(network: nn.Module) -> None:
    """In place, and again after any training.

    Layers fall back on torch's own for gradients, on a GPU and at other precisions.
    """
    if not torch.backends.mkldnn.is_available():
        return
    _packed.cache_clear()  # Or an earlier network's weights would stay in memory.
    for module in network.modules():
        if type(module) is ConvNeXtBlock and module.gamma is not None and _can_fuse(module.mlp):
            module.__class__ = _ConvNeXtBlock
        elif _can_fuse(module):
            module.__class__ = _Mlp
        elif type(module) is nn.Linear:
            module.__class__ = _Linear


def _can_fuse(module: nn.Module) -> bool:
    if type(module) is not Mlp or type(module.fc1) is not nn.Linear:
        return False
    is_exact = getattr(module.act, "approximate", "none") == "none"
    return isinstance(module.act, GELU | nn.GELU) and is_exact
