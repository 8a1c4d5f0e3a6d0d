"""Training ViT-MultiRAGNet: first to segment, then to classify."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from evaluation.errors import InputError
from inference.calibration import Calibration
from inference.framing import pack_frames, training_views
from inference.interface import Breast, Example
from inference.layers import mask_loss, resized
from inference.multiragnet.batches import Batch, Batches, cut_windows
from inference.multiragnet.config import PATCH, Config
from inference.multiragnet.model import ViTMultiRagNet, create
from inference.multiragnet.network import Context, MultiRagNet, peaks_of
from inference.multiragnet.preprocess import Template, clinical_features, frame_views
from inference.run import Arrays, Run, Summary
from inference.splitting import validation_folds
from inference.trainer import Task, fit

_AT_ONCE = 8
_LESION_WINDOW_SHARE = 0.85
_SALIENCE_WEIGHT = 10


def train(examples: Sequence[Example], config: Config, run: Run, folder: Path) -> Summary:
    def prepare(breast: Breast) -> Arrays:
        frames = frame_views(breast, config.shape)
        return pack_frames(frames) | {"clinical": clinical_features(breast)}

    examples, prepared = run.during(0, 0.05).prepare(examples, ("equalised", config.shape), prepare)
    views, checked = training_views(examples, prepared), validation_folds(examples, run.seed)[0][1]
    is_checked = np.isin([view.number for view in views], checked)
    fitted, validation = np.flatnonzero(~is_checked).tolist(), np.flatnonzero(is_checked).tolist()
    if not any(views[row].lesions for row in fitted):
        raise InputError("None of the training patients has a marked lesion.")
    template = Template.fit(prepared[views[r].number][f"{views[r].name} pixels"] for r in fitted)

    torch.manual_seed(run.seed)
    network = create(config, len(fitted), pretrained=config.pretrained, folder=run.weights_folder)
    batches = Batches(network, template, examples, views, prepared)
    if not config.tune_encoder:
        batches.freeze_encoder(run.during(0.05, 0.35))
    stages = _Stages(network, batches, fitted, validation)
    fit(stages.segmentation(), config.segmentation, run.during(0.35, 0.85))
    fit(stages.classification(run.during(0.85, 0.95)), config.classification, run.during(0.95, 1))

    with torch.no_grad():
        stages.fill_bank()
        logits = torch.cat([stages.logits(rows) for rows in _chunks(validation)]).cpu().numpy()
    owners = np.array([views[row].number for row in validation])
    scores = np.array([logits[owners == number].mean() for number in checked])
    calibration = Calibration.fit(scores, np.array([examples[n].malignant for n in checked]))
    hashes = [examples[views[row].number].images.get(views[row].name, "") for row in fitted]
    ViTMultiRagNet(network, template, hashes, calibration).save(folder)
    return calibration.summary()


@dataclass
class _Stages:
    network: MultiRagNet
    batches: Batches
    fitted: list[int]
    """The rows that the bank holds. Validation patients stay out, as test patients will."""
    validation: list[int]
    evidence: list[Tensor] | None = None
    """Under a frozen encoder, what the head is given for each row."""

    def fill_bank(self) -> None:
        bank, views = self.network.bank, self.batches.views
        layers = (self.batches.load(rows).layers for rows in _chunks(self.fitted))
        bank.embeddings.copy_(torch.cat([self.network.summarise(each)[2] for each in layers]))
        bank.labels.copy_(torch.tensor([views[row].malignant for row in self.fitted]))
        bank.patients.copy_(torch.tensor([self.batches.patients[row] for row in self.fitted]))

    def segmentation(self) -> Task:
        def loss(rows: list[int]) -> Tensor:
            return self._segment(self.batches.load(rows, augmented=self.network.training))[0]

        views = self.batches.views
        classes = {
            row: (bool(views[row].lesions), views[row].malignant)
            for row in self.fitted
            if views[row].is_fully_marked
        }
        validation = [row for row in self.validation if views[row].is_fully_marked]
        return Task("Segmentation", self.network, loss, classes, validation, self.fill_bank)

    def classification(self, run: Run) -> Task:
        """With a tuned encoder everything trains on, and the masks' loss keeps them from fading."""
        config, views = self.network.config, self.batches.views

        def loss(rows: list[int]) -> Tensor:
            (one, masks_loss), (other, _) = self._classify(rows), self._classify(rows)
            truth = one.new_tensor([views[row].malignant for row in rows])
            weight = one.new_tensor(config.malignant_weight)
            entropy = functional.binary_cross_entropy_with_logits(one, truth, pos_weight=weight)
            disagreement = functional.mse_loss(one.sigmoid(), other.sigmoid())
            return entropy + config.consistency_weight * disagreement + masks_loss

        classes = {row: views[row].malignant for row in self.fitted}
        task = Task("Classification", self.network, loss, classes, self.validation, self.fill_bank)
        if config.tune_encoder:
            return task
        with torch.no_grad():
            self.fill_bank()
            found = []
            for rows in _chunks(range(len(views))):
                run.progress(rows[0] / len(views), "Segmenting the training images")
                _, context, masks = self._segment(self.batches.load(rows), whole=True)
                found.append((context.query, context.memory, peaks_of(masks)))
        self.evidence = [torch.cat(each) for each in zip(*found, strict=True)]
        return replace(task, network=self.network.head, before_epoch=None)

    def logits(self, rows: list[int]) -> Tensor:
        return self._classify(rows)[0]

    def _classify(self, rows: list[int]) -> tuple[Tensor, Tensor | float]:
        if self.evidence:
            return self.network.head(*(each[rows] for each in self.evidence)).float(), 0
        batch = self.batches.load(rows, augmented=self.network.training)
        _, context, masks = self._segment(batch, whole=True)
        logits = self.network.head(context.query, context.memory, peaks_of(masks)).float()
        marked = [at for at, row in enumerate(rows) if self.batches.views[row].is_fully_marked]
        return logits, _loss(masks[marked], batch.masks[marked]) if marked else 0

    def _segment(self, batch: Batch, *, whole: bool = False) -> tuple[Tensor, Context, Tensor]:
        fused, context = self.network.recall(batch.layers, batch.patients, batch.clinical)
        layers, images, masks = batch.layers, batch.images, batch.masks
        touched = functional.max_pool2d(masks[:, :1], PATCH)
        if (side := self.network.config.window_patches) and not whole:
            interest = _interest(touched, context.attention.detach())
            fused, layers, images, masks = cut_windows(
                side, interest, (fused, layers), (images, masks)
            )
        logits = self.network.decode(fused, layers, images)
        salience = functional.binary_cross_entropy_with_logits(context.attention.float(), touched)
        return _loss(logits, masks) + _SALIENCE_WEIGHT * salience, context, logits


def _loss(logits: Tensor, masks: Tensor) -> Tensor:
    return mask_loss(logits, resized(masks, logits))


def _interest(touched: Tensor, attention: Tensor) -> Tensor:
    """Mostly an image's lesions, and otherwise whatever looks most like one."""
    lesions, lookalikes = (
        each[:, 0] / each.sum(dim=(2, 3), keepdim=True)[:, 0].clamp(min=1e-9)
        for each in (touched, attention.float().sigmoid().sqrt())
    )
    return _LESION_WINDOW_SHARE * lesions + (1 - _LESION_WINDOW_SHARE) * lookalikes + 1e-9


def _chunks(rows: Sequence[int]) -> list[list[int]]:
    return [list(rows[start : start + _AT_ONCE]) for start in range(0, len(rows), _AT_ONCE)]
