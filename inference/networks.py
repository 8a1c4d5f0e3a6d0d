"""Creating timm networks and running them fast."""

from collections.abc import Mapping
from typing import Any

import timm
import torch
from timm.layers.mlp import Mlp
from torch import Tensor, nn
from torch.nn import functional

from evaluation.errors import InputError

_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_SD = (0.229, 0.224, 0.225)
_BAND_BYTES = 16 * 2**20

# CUDA convolutions default to TF32, which would make a prediction depend on the device.
torch.backends.cudnn.conv.fp32_precision = "ieee"  # type: ignore[attr-defined]


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def create_network(name: str, options: Mapping[str, Any], *, pretrained: bool) -> Any:
    """A headless timm network. Its type is open because timm's families share no base class."""
    try:
        network = timm.create_model(name, pretrained=pretrained, num_classes=0, **options)
    except Exception as error:
        if not pretrained:
            raise
        # The hub's client raises unrelated types for no network, no access and no such model.
        raise InputError(
            f"The pretrained weights “{name}” could not be loaded from huggingface.co or from "
            f"its local cache ({type(error).__name__})."
        ) from error
    return network.to(best_device(), memory_format=torch.channels_last).eval()  # type: ignore[call-overload]


def as_input(grey: Tensor, network: Any) -> Tensor:
    """Grey images (batch, rows, columns; 0 to 1) as three channels, scaled as `network` expects."""
    mean = grey.new_tensor(network.pretrained_cfg.get("mean", _IMAGENET_MEAN))
    sd = grey.new_tensor(network.pretrained_cfg.get("std", _IMAGENET_SD))
    return ((grey[..., None] - mean) / sd).permute(0, 3, 1, 2)


class _PerPixelMlp(Mlp):
    """ConvNeXt's MLP over (batch, rows, columns, channels), with the same sums done faster."""

    fc1: nn.Linear
    fc2: nn.Linear

    def forward(self, x: Tensor) -> Tensor:
        if x.ndim != 4 or x.is_cuda:
            return super().forward(x)
        # In bands, because a larger hidden layer gets fresh pages from the system every time.
        row_bytes = x[:, 0, :, 0].nbytes * self.fc1.out_features
        bands = x.permute(0, 3, 1, 2).split(max(_BAND_BYTES // row_bytes, 1), dim=2)
        outputs = [_pointwise(self.act(_pointwise(band, self.fc1)), self.fc2) for band in bands]
        return torch.cat(outputs, dim=2).permute(0, 2, 3, 1)


def _pointwise(maps: Tensor, layer: nn.Linear) -> Tensor:
    """As a 1×1 convolution, which torch gives to oneDNN; a linear layer gets a slower kernel."""
    return functional.conv2d(maps, layer.weight[:, :, None, None], layer.bias)


def use_onednn(network: nn.Module) -> None:
    """Speed up inference on a CPU, in place and without changing any weight."""
    for module in network.modules():
        if (
            type(module) is Mlp
            and isinstance(module.fc1, nn.Linear)
            and isinstance(module.norm, nn.Identity)
        ):
            module.__class__ = _PerPixelMlp
