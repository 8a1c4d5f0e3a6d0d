"""Fine-tuning a backbone to tell malignant from not, with MixUp, flips and resized crops."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.transforms import v2

from inference.calibration import Labels
from inference.classifier.config import Config
from inference.classifier.preprocess import network_images
from inference.networks import as_grey, as_input, best_device
from inference.run import Run, Shelf
from inference.splitting import Fold
from inference.tissue import Pixels
from inference.trainer import Task, fit

_SMALLEST_CROP = 0.8


def finetune(
    backbone: Any, crops: Shelf, labels: Labels, fold: Fold, config: Config, run: Run
) -> None:
    width = getattr(backbone, "head_hidden_size", backbone.num_features)
    network = nn.Sequential(backbone, nn.Linear(width, 1, device=best_device()))

    def image_of(row: int) -> Pixels:
        images = network_images(crops[row]["pixels"], joined=config.views_joined)
        return images[int(torch.randint(len(images), ())) if network.training else -1]

    def loss(rows: list[int]) -> Tensor:
        images = as_grey(np.array([image_of(row) for row in rows]))
        targets = images.new_tensor(labels[rows])
        if network.training:
            images, targets = _mix_up(_augment(images), targets, config.mixup_alpha)
        logits = network(as_input(images, backbone))[:, 0]
        return functional.binary_cross_entropy_with_logits(logits.float(), targets)

    training, validation = fold
    classes = {row: bool(labels[row]) for row in training.tolist()}
    fit(Task("Classifier", network, loss, classes, validation.tolist()), config, run)


def _augment(images: Tensor) -> Tensor:
    rows, columns = images.shape[1:]
    shapes = (0.9 * columns / rows, 1.1 * columns / rows)
    transform = v2.Compose(
        [
            v2.RandomHorizontalFlip(),
            v2.RandomVerticalFlip(),
            v2.RandomResizedCrop((rows, columns), scale=(_SMALLEST_CROP, 1), ratio=shapes),
        ]
    )
    return torch.cat([transform(image[None]) for image in images])


def _mix_up(images: Tensor, targets: Tensor, alpha: float) -> tuple[Tensor, Tensor]:
    share = float(torch.distributions.Beta(alpha, alpha).sample()) if alpha else 0
    return images.lerp(images.roll(1, 0), share), targets.lerp(targets.roll(1), share)
