"""A trained ViTGEMC: the routing of each breast to one of its experts."""

import filecmp
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from torch.nn import functional

from evaluation.errors import InputError
from inference.classifier.model import Classifier, load_classifier
from inference.classifier.preprocess import Crops, crop_views, network_images
from inference.interface import Breast, Floats, Prediction, Predictor
from inference.networks import as_grey, as_input, create_network, load_weights, save_weights
from inference.tissue import Pixels
from inference.vitgemc.config import Config

_EMBEDDER, _EMBEDDINGS, _DATASET = "embedder.safetensors", "embeddings.safetensors", "dataset.json"


@torch.no_grad()
def embed(embedder: Any, views: Pixels) -> Floats:
    """A unit vector, so that a dot product is the cosine."""
    pair = as_grey(network_images(views, joined=True))[:, None]
    size = embedder.patch_embed.img_size
    small = functional.interpolate(pair, size, mode="bicubic", antialias=True)[:, 0]
    return functional.normalize(embedder(as_input(small, embedder)))[0].cpu().numpy()


@dataclass(frozen=True)
class Expert:
    dataset: str
    classifier: Classifier
    embeddings: Floats
    """Of its training breasts."""


@dataclass
class ViTGEMC(Predictor):
    embedder: Any
    neighbours: int
    experts: list[Expert]

    def __post_init__(self) -> None:
        self.view_rows = max(expert.classifier.view_rows for expert in self.experts)

    @property
    def networks(self) -> Sequence[Any]:
        routing = [self.embedder] if len(self.experts) > 1 else []
        return [*routing, *(expert.classifier.backbone for expert in self.experts)]

    def predict(self, breasts: Sequence[Breast]) -> list[Prediction]:
        crops = [crop_views(breast, self.view_rows) for breast in breasts]
        routes = [self.route(each)[-1] for each in crops]
        answers: dict[int, Prediction] = {}
        for number in set(routes):
            own = [at for at, route in enumerate(routes) if route == number]
            asked = self._ask(number, [breasts[at] for at in own], [crops[at] for at in own])
            answers |= zip(own, asked, strict=True)
        return [answers[at] for at in range(len(breasts))]

    def predict_by_stage(self, breast: Breast, final: Prediction) -> list[Prediction]:
        crops = crop_views(breast, self.view_rows)
        routes = self.route(crops)
        earlier = {n: self._ask(n, [breast], [crops])[0] for n in set(routes) - {routes[-1]}}
        return [earlier.get(number, final) for number in routes]

    def route(self, crops: Crops) -> list[int]:
        """The expert chosen among the first one, the first two, and so on up to all of them.

        The nearest training breasts vote, and a tie goes to the nearest of them.
        """
        if len(self.experts) == 1:
            return [0]
        query = embed(self.embedder, crops.pixels)
        similarity = np.concatenate([expert.embeddings @ query for expert in self.experts])
        owners = np.repeat(range(len(self.experts)), [len(e.embeddings) for e in self.experts])
        nearest = owners[np.argsort(-similarity, kind="stable")]
        return [
            Counter(nearest[nearest <= last][: self.neighbours].tolist()).most_common(1)[0][0]
            for last in range(len(self.experts))
        ]

    def _ask(self, number: int, breasts: list[Breast], crops: list[Crops]) -> list[Prediction]:
        expert = self.experts[number]
        if expert.classifier.view_rows == self.view_rows:
            answers = expert.classifier.assess(crops)
        else:
            answers = expert.classifier.predict(breasts)
        return [replace(answer, expert=expert.dataset) for answer in answers]


def save_routing(folder: Path, dataset: str, embedder: Any, embeddings: Floats) -> None:
    save_weights(embedder, folder / _EMBEDDER)
    safetensors.numpy.save_file({"embeddings": embeddings}, folder / _EMBEDDINGS)
    (folder / _DATASET).write_text(json.dumps(dataset), encoding="utf-8")


def load(parts: Sequence[Path]) -> ViTGEMC:
    first, config = parts[0] / _EMBEDDER, Config.load(parts[0])
    if not all(filecmp.cmp(first, part / _EMBEDDER, shallow=False) for part in parts[1:]):
        raise InputError(f"Its experts were trained with different weights of {config.embedder}.")
    embedder = create_network(config.embedder, config.embedder_options, pretrained=False)
    experts = [
        Expert(
            json.loads((part / _DATASET).read_bytes()),
            load_classifier(part, Config.load(part)),
            safetensors.numpy.load_file(part / _EMBEDDINGS)["embeddings"],
        )
        for part in parts
    ]
    return ViTGEMC(load_weights(embedder, first), config.neighbours, experts)
