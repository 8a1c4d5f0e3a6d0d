"""A trained ViT-MultiRAGNet: class, contours, attention and similar images."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor
from torch.nn import functional

from inference import networks
from inference.calibration import Calibration
from inference.framing import Frame, bounds, fill, trace
from inference.interface import Breast, Floats, Heatmap, Mark, Neighbour, Prediction, Predictor
from inference.multiragnet.config import Config
from inference.multiragnet.network import NOBODY, MultiRagNet, peaks_of
from inference.multiragnet.preprocess import Template, clinical_features, frame_views

# A study drops those of its own patients before it shows any.
_SIMILAR_IMAGES = 30
_MOST_MARKS = 5
_SMALLEST_MARK_PIXELS = 16
_WEIGHTS, _TEMPLATE, _BANK = "network.safetensors", "template.safetensors", "bank.json"


def create(config: Config, bank_size: int, *, pretrained: bool, folder: Path | None = None) -> Any:
    options = networks.size_options(config.encoder, *config.shape) | config.encoder_options
    encoder = networks.create_network(config.encoder, options, pretrained=pretrained, folder=folder)
    return networks.placed(MultiRagNet(config, encoder, bank_size))


def as_images(z_scores: Sequence[Floats]) -> Tensor:
    return torch.tensor(np.array(z_scores)[:, None], device=networks.best_device())


@dataclass(frozen=True)
class Reading:
    """Of one view."""

    frame: Frame
    logit: float
    masks: Floats
    """Over the frame: the chance of a lesion, then that of a malignant one."""
    attention: Floats
    similar: dict[int, float]
    """Cosines by entry of the bank."""


@dataclass
class ViTMultiRagNet(Predictor):
    network: MultiRagNet
    template: Template
    bank_images: list[str]
    calibration: Calibration

    def __post_init__(self) -> None:
        self.view_rows = self.network.config.view_rows

    @property
    def networks(self) -> Sequence[Any]:
        return [self.network]

    def predict(self, breasts: Sequence[Breast]) -> list[Prediction]:
        return [self._answer(views) for views in self.read(breasts)]

    @torch.no_grad()
    def read(self, breasts: Sequence[Breast]) -> list[dict[str, Reading]]:
        network = self.network
        by_breast = [frame_views(breast, network.config.shape) for breast in breasts]
        frames = [frame for own in by_breast for frame in own.values()]
        images = as_images([self.template.standardise(frame.pixels) for frame in frames])
        clinical = np.repeat(list(map(clinical_features, breasts)), list(map(len, by_breast)), 0)
        strangers = torch.full((len(frames),), NOBODY, device=images.device)

        layers = network.encode(images)
        fused, context = network.recall(layers, strangers, images.new_tensor(clinical))
        masks = network.decode(fused, layers, images)
        logits = network.head(context.query, context.memory, peaks_of(masks))
        chances = functional.interpolate(masks, images.shape[2:], mode="bilinear").sigmoid()
        count = _SIMILAR_IMAGES if network.config.use_retrieval else 0
        cosines, entries = network.bank.nearest(context.query, strangers, count)
        readings = (
            Reading(
                frame,
                logits[at].item(),
                chances[at].cpu().numpy(),
                context.attention[at, 0].sigmoid().cpu().numpy(),
                dict(zip(entries[at].tolist(), cosines[at].tolist(), strict=True)),
            )
            for at, frame in enumerate(frames)
        )
        return [{view: next(readings) for view in own} for own in by_breast]

    def _answer(self, views: dict[str, Reading]) -> Prediction:
        probability, positive = self.calibration.decide(
            sum(each.logit for each in views.values()) / len(views)
        )
        pairs = (pair for each in views.values() for pair in each.similar.items())
        best = dict(sorted(pairs, key=lambda pair: pair[1]))  # The nearer view comes last and wins.
        similar = [
            Neighbour(self.bank_images[at], bool(self.network.bank.labels[at]), min(best[at], 1.0))
            for at in sorted(best, key=lambda at: -best[at])[:_SIMILAR_IMAGES]
        ]
        heatmaps = {view: _attention_map(each) for view, each in views.items()}
        marks = [mark for view, each in views.items() for mark in _marks(view, each)]
        return Prediction(probability, positive, heatmaps, marks, similar)

    def save(self, folder: Path) -> None:
        networks.save_weights(self.network, folder / _WEIGHTS)
        safetensors.numpy.save_file(vars(self.template), folder / _TEMPLATE)
        (folder / _BANK).write_text(json.dumps(self.bank_images), encoding="utf-8")
        self.calibration.save(folder)


def load(parts: Sequence[Path]) -> ViTMultiRagNet:
    (folder,) = parts
    bank_images = json.loads((folder / _BANK).read_bytes())
    network = create(Config.load(folder), len(bank_images), pretrained=False)
    return ViTMultiRagNet(
        networks.load_weights(network, folder / _WEIGHTS),
        Template(**safetensors.numpy.load_file(folder / _TEMPLATE)),
        bank_images,
        Calibration.load(folder),
    )


def _attention_map(reading: Reading) -> Heatmap:
    """Four cells a patch, so that leaving out the padding moves it by an eighth of one at most."""
    values = reading.frame.over_breast(np.kron(reading.attention, np.ones((4, 4), np.float32)))
    rows, columns = (max(side // 4, 1) for side in values.shape)
    coarse = functional.adaptive_avg_pool2d(torch.tensor(values.copy())[None], (rows, columns))[0]
    return Heatmap((coarse / coarse.max().clamp(min=1e-12)).numpy(), reading.frame.box)


def _marks(view: str, reading: Reading) -> Iterator[Mark]:
    lesion, malignant = reading.masks
    for points in trace((lesion > 0.5) & (reading.frame.pixels > 0))[:_MOST_MARKS]:
        if (inside := fill([points], lesion.shape)).sum() >= _SMALLEST_MARK_PIXELS:
            contour = reading.frame.to_image(points)
            score = float(malignant[inside].mean())
            yield Mark(view, bounds(contour), contour.round(5).tolist(), score=score)
