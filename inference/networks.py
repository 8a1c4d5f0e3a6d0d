"""Creating, saving and loading networks, and running them fast."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors.torch
import timm
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from evaluation.errors import InputError
from inference.onednn import use_onednn

Network = TypeVar("Network", bound=nn.Module)

_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_SD = (0.229, 0.224, 0.225)

# CUDA convolutions default to TF32, which would make a prediction depend on the device.
torch.backends.cudnn.allow_tf32 = False


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def create_network(
    name: str, options: Mapping[str, Any], *, pretrained: bool, folder: Path | None = None
) -> Any:
    """A headless timm network. Its type is open because timm's families share no base class.

    Pretrained weights come from the hub or, given a `folder`, from `NAME/model.safetensors` in it.
    """
    if not timm.is_model(name):
        raise InputError(f"timm has no network named “{name}”.")
    source, file = "huggingface.co or its local cache", None
    if pretrained and folder:
        source = file = str(folder / name / "model.safetensors")
    try:
        network = timm.create_model(
            name,
            pretrained=pretrained,
            pretrained_cfg_overlay={"file": file, "custom_load": False} if file else None,
            num_classes=0,
            **options,
        )
    except Exception as error:
        if not pretrained:
            raise
        # The hub's client raises unrelated types for no network, no access and no such model.
        raise InputError(
            f"The pretrained weights “{name}” could not be loaded from {source} "
            f"({type(error).__name__})."
        ) from error
    return placed(network)


def placed(network: Network) -> Network:
    return network.to(best_device(), memory_format=torch.channels_last).eval()  # type: ignore[call-overload]


def size_options(name: str, rows: int, columns: int) -> dict[str, Any]:
    """Transformers are built for one size of input, and must be told it."""
    known = timm.is_model(name) and timm.get_pretrained_cfg(name.partition(".")[0])
    return {"img_size": (rows, columns)} if known and known.fixed_input_size else {}


def weights_of(network: nn.Module) -> dict[str, Tensor]:
    return {name: tensor.contiguous() for name, tensor in network.state_dict().items()}


def save_weights(network: nn.Module, path: Path) -> None:
    safetensors.torch.save_file(weights_of(network), path)


def load_weights(network: Network, path: Path) -> Network:
    network.load_state_dict(safetensors.torch.load_file(path))
    return frozen(network)


def frozen(network: Network) -> Network:
    use_onednn(network)
    return network.eval().requires_grad_(False)


def fingerprint(network: nn.Module) -> str:
    """Equal for equal weights, wherever they came from."""
    return hashlib.sha256(safetensors.torch.save(weights_of(network))).hexdigest()


def as_grey(pixels: NDArray[np.uint8]) -> Tensor:
    return torch.tensor(np.ascontiguousarray(pixels), device=best_device()) / 255


def as_input(grey: Tensor, network: Any) -> Tensor:
    """Grey images (batch, rows, columns; 0 to 1) as three channels, scaled as `network` expects."""
    mean = grey.new_tensor(network.pretrained_cfg.get("mean", _IMAGENET_MEAN))
    sd = grey.new_tensor(network.pretrained_cfg.get("std", _IMAGENET_SD))
    return ((grey[..., None] - mean) / sd).permute(0, 3, 1, 2)
