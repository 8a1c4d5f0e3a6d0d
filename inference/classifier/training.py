"""Training a classifier: the backbone, if it is to be tuned, and then its head."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from inference.classifier.config import Config
from inference.classifier.finetuning import finetune
from inference.classifier.head_fitting import fit_head
from inference.classifier.model import Classifier, create_backbone, feature_maps, pool
from inference.classifier.preprocess import crop_views, network_images
from inference.classifier.spots import Spots
from inference.interface import Example
from inference.networks import as_grey, fingerprint, frozen
from inference.run import Arrays, Run, Shelf, Summary
from inference.splitting import validation_folds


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

    def described(at: int) -> Arrays:
        images = network_images(crops[at]["pixels"], joined=config.views_joined)
        maps = feature_maps(backbone, as_grey(images)).cpu()
        arrays = {"features": pool(maps).numpy()}
        return arrays | {"maps": maps.numpy()} if config.use_lesions else arrays

    inputs = (config.image_shape, config.backbone_options, config.use_lesions)
    recipe = ("features", fingerprint(frozen(backbone)), inputs)
    found = run.during(tuned_at, 0.97).compute(examples, recipe, described)
    run.progress(0.97, "Fitting the head")
    spots = None
    if config.use_lesions and any(example.lesions for example in examples):
        spots = Spots(examples, crops, found, config.views_joined, run.seed)
    features = [found[at]["features"] for at in range(len(found))]
    head, calibration = fit_head(features, labels, folds, config.head, run.seed, spots)
    Classifier(config, backbone, head, calibration).save(folder)
    return calibration.summary(head.kind)
