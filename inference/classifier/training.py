"""Training a classifier: the backbone, if it is to be tuned, and then its head."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from torch import nn

from inference.classifier.config import Config
from inference.classifier.finetuning import finetune
from inference.classifier.head_fitting import fit_head
from inference.classifier.model import Classifier, create_backbone, feature_maps, pool
from inference.classifier.preprocess import crop_views, network_images
from inference.interface import Example, Floats
from inference.networks import as_grey, fingerprint, frozen
from inference.run import Run, Shelf, Summary
from inference.splitting import validation_folds
from inference.tissue import Pixels


def train(examples: Sequence[Example], config: Config, run: Run, folder: Path) -> Summary:
    usable, crops = prepare(examples, config, run.during(0, 0.1))
    return train_on_crops(usable, crops, config, run.during(0.1, 1), folder)


def prepare(examples: Sequence[Example], config: Config, run: Run) -> tuple[list[Example], Shelf]:
    rows = config.view_rows
    return run.prepare(examples, ("crops", rows), lambda each: crop_views(each, rows).as_arrays())


def train_on_crops(
    examples: Sequence[Example], crops: Shelf, config: Config, run: Run, folder: Path
) -> Summary:
    folds = validation_folds(examples, run.seed)
    labels = np.array([example.malignant for example in examples])
    torch.manual_seed(run.seed)
    backbone = create_backbone(config, pretrained=config.pretrained, folder=run.weights_folder)
    tuned_at = 0.0
    if config.epochs:
        # A tuned backbone has seen its training breasts, so one fold stays out of it.
        folds, tuned_at = folds[:1], 0.9
        finetune(backbone, crops, labels, folds[0], config, run.during(0, tuned_at))
        run = replace(run, cache=run.checkpoints)  # No other training has these features.

    def pooled(views: Pixels) -> Floats:
        images = network_images(views, joined=config.views_joined)
        return pool(feature_maps(backbone, as_grey(images))).cpu().numpy()

    recipe = ("features", config.views_joined, config.view_rows, config.backbone_options)
    features = describe(examples, crops, backbone, recipe, pooled, run.during(tuned_at, 0.97))
    run.progress(0.97, "Fitting the head")
    head, calibration = fit_head(features, labels, folds, config.head, run.seed)
    Classifier(config, backbone, head, calibration).save(folder)
    return calibration.summary(head.kind)


def describe(
    examples: Sequence[Example],
    crops: Shelf,
    network: nn.Module,
    recipe: tuple[object, ...],
    compute: Callable[[Pixels], Floats],
    run: Run,
) -> list[Floats]:
    """What a frozen network makes of each breast. Folds and later trainings find it cached."""
    weights, found = fingerprint(frozen(network)), []
    for at, example in enumerate(examples):
        run.progress(at / len(examples), f"Computing {recipe[0]}")
        key = (recipe, weights, example.key)
        packed = run.cached(key, lambda at=at: {"values": compute(crops[at]["pixels"])})  # type: ignore[misc]
        found.append(safetensors.numpy.load(packed)["values"])
    return found
