"""Training ViTGEMC: one independent expert per dataset."""

import tempfile
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold

from inference.finetuning import finetune
from inference.interface import Example, Progress
from inference.networks import as_input, create_network, use_onednn
from inference.vitgemc.config import FOLDS, Config, check_trainable
from inference.vitgemc.head_fitting import Fold, fit_head
from inference.vitgemc.heads import Floats
from inference.vitgemc.model import Expert, ViTGEMC, as_grey, embed
from inference.vitgemc.preprocess import prepare_pair


def train(examples: Sequence[Example], config: Config, seed: int, progress: Progress) -> ViTGEMC:
    names = sorted({example.dataset for example in examples})
    check_trainable(names, {(e.dataset, e.patient, e.malignant) for e in examples})
    datasets = {name: [e for e in examples if e.dataset == name] for name in names}
    folds = {name: _folds(own, seed) for name, own in datasets.items()}
    torch.manual_seed(seed)
    embedder = create_network(
        config.embedder, config.embedder_options, pretrained=config.pretrained
    )
    experts = []
    for at, (name, own) in enumerate(datasets.items()):
        share = _part(progress, at / len(datasets), (at + 1) / len(datasets))
        experts.append(_train_expert(own, folds[name], embedder, config, seed, share))
    return ViTGEMC(config, embedder, experts)


def _folds(examples: Sequence[Example], seed: int) -> list[Fold]:
    """Split by patient, since a patient's breasts are too alike to validate on each other."""
    labels = [example.malignant for example in examples]
    # Numbered in order of appearance, so that the split does not depend on pseudonyms.
    numbers: dict[str, int] = {}
    groups = [numbers.setdefault(example.patient, len(numbers)) for example in examples]
    return list(
        StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed).split(labels, labels, groups)
    )


def _train_expert(
    examples: Sequence[Example],
    folds: list[Fold],
    embedder: Any,
    config: Config,
    seed: int,
    progress: Progress,
) -> Expert:
    torch.manual_seed(seed)
    backbone = create_network(
        config.backbone, config.backbone_options, pretrained=config.pretrained
    )
    labels = np.array([example.malignant for example in examples])
    shape = (len(examples), config.view_rows, config.view_rows)
    with tempfile.TemporaryFile() as scratch:
        pairs = np.memmap(scratch, dtype=np.uint8, mode="w+", shape=shape)
        for at, example in enumerate(examples):
            progress(0.1 * at / len(examples), "Preparing images")
            pairs[at] = prepare_pair(example.load(), config.view_rows).pixels
        tuned_at = 0.1
        if config.epochs:
            # A tuned backbone has seen its training breasts, so one fold stays out of it.
            folds, tuned_at = [max(folds, key=lambda fold: labels[fold[1]].sum())], 0.9
            finetune(
                backbone,
                lambda rows: as_grey(pairs[rows]),
                {int(row): bool(labels[row]) for row in folds[0][0]},
                config,
                _part(progress, 0.1, tuned_at),
            )
        features, embeddings = _describe(pairs, backbone, embedder, _part(progress, tuned_at, 0.98))
    progress(0.98, "Fitting the classifier")
    head = fit_head(features, labels, folds, seed)
    return Expert(examples[0].dataset, config, backbone, head, embeddings)


@torch.no_grad()
def _describe(
    pairs: NDArray[np.uint8], backbone: Any, embedder: Any, progress: Progress
) -> tuple[Floats, Floats]:
    use_onednn(backbone)
    features, embeddings = [], []
    for at in range(len(pairs)):
        progress(at / len(pairs), "Computing features")
        grey = as_grey(pairs[at : at + 1])
        features.append(backbone(as_input(grey, backbone)).cpu().numpy())
        embeddings.append(embed(embedder, grey))
    return np.concatenate(features), np.concatenate(embeddings)


def _part(progress: Progress, start: float, stop: float) -> Progress:
    return lambda done, doing: progress(start + done * (stop - start), doing)
