"""A trained ViTGEMC: prediction, and its folder of safetensors and JSON."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from evaluation.errors import InputError
from inference.gradcam import grad_cam_plus_plus
from inference.interface import Breast, Prediction
from inference.networks import as_input, best_device, create_network, use_onednn
from inference.vitgemc.config import Config
from inference.vitgemc.heads import Floats, Head
from inference.vitgemc.preprocess import prepare_pair

FORMAT_VERSION = 1


def as_grey(pairs: NDArray[np.uint8]) -> Tensor:
    return torch.tensor(pairs, device=best_device()) / 255


@torch.no_grad()
def embed(embedder: Any, grey: Tensor) -> Floats:
    """Unit vectors, so that a dot product is the cosine."""
    size = embedder.patch_embed.img_size
    small = functional.interpolate(grey[:, None], size, mode="bicubic", antialias=True)[:, 0]
    return functional.normalize(embedder(as_input(small, embedder))).cpu().numpy()


@dataclass(frozen=True)
class Expert:
    dataset: str
    config: Config
    backbone: Any
    head: Head
    embeddings: Floats
    """Of its training breasts, for routing."""

    def __post_init__(self) -> None:
        use_onednn(self.backbone.eval().requires_grad_(False))

    def assess(self, grey: Tensor) -> tuple[Floats, Floats]:
        """Probabilities and heatmaps, from one pass through the backbone."""
        activations = self.backbone.forward_features(as_input(grey, self.backbone))
        features = self.backbone.forward_head(activations).cpu().numpy()
        weights = torch.tensor(self.head.weights, device=grey.device)
        maps = grad_cam_plus_plus(activations, lambda a: self.backbone.forward_head(a) @ weights)
        return self.head.probability(features), maps.cpu().numpy()


@dataclass(frozen=True)
class ViTGEMC:
    config: Config
    embedder: Any
    experts: list[Expert]

    @property
    def view_rows(self) -> int:
        return self.config.view_rows

    @property
    def device_name(self) -> str:
        return best_device().type

    @property
    def validation_aucs(self) -> dict[str, float]:
        return {each.dataset: float(each.head.validation_auc[0]) for each in self.experts}

    def predict(self, breast: Breast) -> Prediction:
        pair = prepare_pair(breast, self.view_rows)
        grey = as_grey(pair.pixels[None])
        expert = self.route(grey)
        (probability,), (heatmap,) = expert.assess(grey)
        positive = bool(probability >= expert.head.threshold[0])
        return Prediction(float(probability), positive, pair.heatmaps(heatmap))

    def route(self, grey: Tensor) -> Expert:
        """The nearest training breasts vote; a tie goes to the nearest of them."""
        if len(self.experts) == 1:
            return self.experts[0]
        (query,) = embed(self.embedder, grey)
        similarity = np.concatenate([expert.embeddings @ query for expert in self.experts])
        owners = np.repeat(range(len(self.experts)), [len(e.embeddings) for e in self.experts])
        votes = Counter(owners[np.argsort(-similarity)[: self.config.neighbours]].tolist())
        return self.experts[votes.most_common(1)[0][0]]

    def save(self, folder: Path) -> None:
        _save_weights(self.embedder, folder / "embedder.safetensors")
        for number, expert in enumerate(self.experts):
            _save_weights(expert.backbone, folder / f"expert{number}-backbone.safetensors")
            arrays = vars(expert.head) | {"embeddings": expert.embeddings}
            safetensors.numpy.save_file(arrays, folder / f"expert{number}-head.safetensors")
        description = {
            "family": "vitgemc",
            "format": FORMAT_VERSION,
            "config": self.config.model_dump(),
            "experts": [
                {"dataset": e.dataset, "head": e.head.kind, "config": e.config.model_dump()}
                for e in self.experts
            ],
        }
        (folder / "model.json").write_text(json.dumps(description, indent=2))

    @classmethod
    def load(cls, folder: Path) -> Self:
        description = json.loads((folder / "model.json").read_text())
        if description["format"] > FORMAT_VERSION:
            raise InputError("This model was saved by a newer version of readerstudy.")
        experts = []
        for number, entry in enumerate(description["experts"]):
            own = Config(**entry["config"])
            weights = folder / f"expert{number}-backbone.safetensors"
            backbone = _load_network(own.backbone, own.backbone_options, weights)
            arrays = safetensors.numpy.load_file(folder / f"expert{number}-head.safetensors")
            embeddings = arrays.pop("embeddings")
            experts.append(Expert(entry["dataset"], own, backbone, Head(**arrays), embeddings))
        config = Config(**description["config"])
        weights = folder / "embedder.safetensors"
        return cls(
            config, _load_network(config.embedder, config.embedder_options, weights), experts
        )


def _save_weights(network: torch.nn.Module, path: Path) -> None:
    state = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
    safetensors.torch.save_file(state, path)


def _load_network(name: str, options: dict[str, Any], path: Path) -> Any:
    network = create_network(name, options, pretrained=False)
    network.load_state_dict(safetensors.torch.load_file(path))
    return network
