"""Training the cascade: its detectors, its segmenter, and then its classifier."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from evaluation.detection import contains
from evaluation.errors import InputError
from inference.calibration import Calibration
from inference.cascade import boxes, regions
from inference.cascade.boxes import Boxes, Grid
from inference.cascade.breastnet import fit_svm
from inference.cascade.config import KINDS, Config
from inference.cascade.model import MASS, Cascade, Networks, frame_views
from inference.framing import (
    Frame,
    Points,
    View,
    bounds,
    fill,
    pack_frames,
    training_views,
    unpack_frames,
)
from inference.interface import Box, Example
from inference.layers import mask_loss
from inference.run import Arrays, Run, Shelf, Summary
from inference.splitting import validation_folds
from inference.trainer import Loss, Task, fit
from inference.windows import Window, pick, random_gain, uniform

# Smaller marks, such as single specks, are below what a detector can resolve.
_SMALLEST_LESION_PIXELS = 3
_LESION_WINDOW_SHARE = 0.9
_SPREAD = 0.3
_SVM_COPIES = 4


class Region(NamedTuple):
    """A lesion, or normal tissue that could be taken for one."""

    view: View
    box: Box
    kind: int
    malignant: bool = False
    outline: Points | None = None


def train(examples: Sequence[Example], config: Config, run: Run, folder: Path) -> Summary:
    examples, frames = run.during(0, 0.05).prepare(
        examples, ("frames", config.shape), lambda b: pack_frames(frame_views(b, config.shape))
    )
    checked = validation_folds(examples, run.seed)[0][1].tolist()
    views = [view for view in training_views(examples, frames) if view.is_fully_marked]
    data = _Data(frames, views, set(checked))
    lesions = [each for view in views for each in _lesions(view)]
    fitted = [each for each in lesions if each.view.number not in data.checked]
    if not any(each.malignant for each in fitted):
        raise InputError("None of the training patients has a marked cancer.")

    torch.manual_seed(run.seed)
    kinds = sorted({each.kind for each in fitted})
    parts = Networks(config, kinds, pretrained=config.pretrained, folder=run.weights_folder)
    corners = np.array([each.box for each in fitted])
    parts.anchors.copy_(boxes.fit_anchors((corners[:, 2:] - corners[:, :2]).clip(2), run.seed))
    for at in range(count := len(parts.detectors)):
        stretch = run.during(0.05 + 0.6 * at / count, 0.05 + 0.6 * (at + 1) / count)
        fit(_detection(parts, at, data), config.detection, stretch)
    if MASS in kinds:
        masses = [each for each in lesions if each.kind == MASS]
        fit(_segmentation(parts, masses, data), config.segmentation, run.during(0.65, 0.75))
    found = [*lesions, *_lookalikes(parts, examples, data, fitted, run.during(0.75, 0.85))]
    svm = _train_classifier(parts, found, data, run.during(0.85, 0.97))

    cascade = Cascade(parts, svm, Calibration())
    scores = []
    for at, number in enumerate(checked):
        run.progress(0.97 + 0.03 * at / len(checked), "Calibrating")
        scores.append(cascade.assess(unpack_frames(frames[number]))[0])
    labels = np.array([examples[number].malignant for number in checked])
    cascade.calibration = Calibration.fit(np.array(scores), labels)
    cascade.save(folder)
    return cascade.calibration.summary("SVM")


@dataclass(frozen=True)
class _Data:
    frames: Shelf
    views: Sequence[View]
    checked: set[int]
    """The validation examples."""

    def frame(self, view: View) -> Frame:
        return unpack_frames(self.frames[view.number])[view.name]

    def task(
        self, name: str, network: torch.nn.Module, loss: Loss, rows: Sequence[tuple[View, object]]
    ) -> Task:
        """`rows` holds each row's image and class."""
        validation = [at for at, (view, _) in enumerate(rows) if view.number in self.checked]
        classes = {
            at: own for at, (view, own) in enumerate(rows) if view.number not in self.checked
        }
        return Task(name, network, loss, classes, validation)

    def cut(
        self, own: Sequence[Region], pixels: int, jittered: bool
    ) -> tuple[Tensor, list[Window]]:
        windows = [regions.region_around(each.box, pixels, jittered=jittered) for each in own]
        cuts = regions.cut_regions([self.frame(each.view).pixels for each in own], windows)
        return cuts * (random_gain() if jittered else 1), windows


def _lesions(view: View) -> list[Region]:
    """Whatever is of no known kind, an asymmetry for one, is taken as a mass."""
    return [
        Region(
            view, bounds(points), KINDS.index(kind) if kind in KINDS else MASS, malignant, points
        )
        for points, kind, malignant in ((e.points, e.kind, e.malignant) for e in view.lesions)
        if np.ptp(points, axis=0).max() >= _SMALLEST_LESION_PIXELS
    ]


def _tissue_point(frame: Frame) -> Points:
    tissue = np.argwhere(frame.pixels[::8, ::8])
    return 8.0 * tissue[pick(len(tissue))][::-1] if len(tissue) else np.divide(frame.size, 2)


def _detection(parts: Networks, number: int, data: _Data) -> Task:
    detector, heads, side = parts.detectors[number], parts.heads[number], parts.config.window
    grid, lesions = Grid.over((side, side), parts.anchors), [_lesions(v) for v in data.views]

    def sample(row: int) -> tuple[np.ndarray, list[tuple[Box, int]]]:
        frame, own = data.frame(data.views[row]), lesions[row]
        centre = _tissue_point(frame)
        if own and uniform(0, 1) < _LESION_WINDOW_SHARE:
            drift = [uniform(-side, side) / 4 for _ in centre]
            centre = np.reshape(own[pick(len(own))].box, (2, 2)).mean(axis=0) + drift
        window = Window.random(centre, (side, side), 1, _SPREAD, degrees=180)
        moved = [(window.move(each.outline), each.kind) for each in own if each.outline is not None]
        inside = [
            (bounds(p), kind) for p, kind in moved if contains((0, 0, side, side), *p.mean(0))
        ]
        return window.cut(frame.pixels) * random_gain(), inside

    def targets(inside: list[tuple[Box, int]], kinds: list[int]) -> Boxes:
        own = [(*box, kinds.index(kind)) for box, kind in inside if kind in kinds]
        values = parts.anchors.new_tensor(own).view(-1, 5)
        return Boxes(values[:, :4], values[:, 4].long(), torch.ones_like(values[:, 4]))

    def loss(rows: list[int]) -> Tensor:
        windows, insides = zip(*map(sample, rows), strict=True)
        outputs = detector(parts.anchors.new_tensor(np.array(windows)))
        losses = [
            boxes.detection_loss(raw, grid, [targets(each, kinds) for each in insides])
            for raw, kinds in zip(outputs, heads, strict=True)
        ]
        return torch.stack(losses).mean()

    is_single = number < len(parts.detectors) - 1
    name = f"Detector of {KINDS[heads[0][0]]}" if is_single else "Detector"
    rows = [(view, bool(own)) for view, own in zip(data.views, lesions, strict=True)]
    return data.task(name, detector, loss, rows)


def _segmentation(parts: Networks, masses: Sequence[Region], data: _Data) -> Task:
    def loss(rows: list[int]) -> Tensor:
        own = [masses[row] for row in rows]
        cuts, windows = data.cut(own, parts.config.region_pixels, parts.segmenter.training)
        masks = [
            fill([] if each.outline is None else [window.move(each.outline)], window.shape)
            for each, window in zip(own, windows, strict=True)
        ]
        return mask_loss(parts.segmenter(cuts), cuts.new_tensor(np.array(masks)[:, None]))

    rows = [(each.view, each.malignant) for each in masses]
    return data.task("Segmenter", parts.segmenter, loss, rows)


def _lookalikes(
    parts: Networks, examples: Sequence[Example], data: _Data, like: Sequence[Region], run: Run
) -> list[Region]:
    """The detectors' false marks, which the classifier will meet, and some tissue at random."""
    normal = [view for view in data.views if not view.lesions]

    def false_marks(at: int) -> Arrays:
        found = parts.detect(data.frame(normal[at]), copies=1)
        return {"corners": found.corners.cpu().numpy(), "kinds": found.kinds.cpu().numpy()}

    keyed = [replace(examples[v.number], key=f"{v.number} {v.name}") for v in normal]
    marks = replace(run, cache=run.checkpoints).compute(keyed, ["false marks"], false_marks)
    torch.manual_seed(run.seed)
    found = []
    for at, view in enumerate(normal):
        pairs = zip(marks[at]["corners"].tolist(), marks[at]["kinds"].tolist(), strict=True)
        found += [Region(view, box, kind) for box, kind in pairs]
        model, centre = like[pick(len(like))], _tissue_point(data.frame(view))
        corners = np.reshape(model.box, (2, 2))
        found.append(Region(view, bounds(corners - corners.mean(axis=0) + centre), model.kind))
    return found


def _train_classifier(
    parts: Networks, found: Sequence[Region], data: _Data, run: Run
) -> dict[str, Tensor]:
    def patches(rows: Sequence[int], jittered: bool) -> Tensor:
        own = [found[row] for row in rows]
        cuts, _ = data.cut(own, parts.config.region_pixels, jittered)
        return parts.patches(cuts, [each.kind for each in own])[0]

    def loss(rows: list[int]) -> Tensor:
        logits = parts.classifier(patches(rows, parts.classifier.training)).float()
        truth = logits.new_tensor([found[row].malignant for row in rows])
        return functional.binary_cross_entropy_with_logits(logits, truth)

    rows = [(each.view, (each.malignant, each.outline is None)) for each in found]
    task = data.task("BreastNet", parts.classifier, loss, rows)
    fit(task, parts.config.classification, run)
    torch.manual_seed(run.seed)
    copies = list(task.classes) * _SVM_COPIES
    with torch.no_grad():
        batches = torch.tensor(copies).split(parts.config.classification.batch_size)
        features = [parts.classifier.features(patches(each.tolist(), True)) for each in batches]
    return fit_svm(torch.cat(features), np.array([found[row].malignant for row in copies]))
