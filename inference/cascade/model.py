"""A trained lesion cascade: boxes, then the masses' contours, then a score for each lesion."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from evaluation.errors import InputError
from inference import networks
from inference.calibration import Calibration
from inference.cascade import boxes, regions, yolo
from inference.cascade.boxes import Boxes, Grid
from inference.cascade.breastnet import BreastNet, svm_margins
from inference.cascade.config import KINDS, Config
from inference.cascade.unets import Segmenter
from inference.framing import Frame, bounds, trace
from inference.interface import Breast, Mark, Prediction, Predictor
from inference.tissue import crop_to_breast, scaled_views

MASS = KINDS.index("mass")
_MOST_MARKS = 10
_WEIGHTS, _SVM, _KINDS = "networks.safetensors", "svm.safetensors", "kinds.json"


def frame_views(breast: Breast, shape: tuple[int, int]) -> dict[str, Frame]:
    return {
        view: Frame.fit(*crop_to_breast(image), shape, mirrored=breast.side == "R")
        for view, image in scaled_views(breast).items()
    }


class Networks(nn.Module):
    anchors: Tensor

    def __init__(
        self, config: Config, kinds: list[int], *, pretrained: bool, folder: Path | None = None
    ) -> None:
        """`kinds` are those that training saw. Each has a detector, and one more knows them all."""
        super().__init__()
        self.config, self.kinds = config, kinds
        heads = [*([kind] for kind in kinds), kinds]
        self.heads = [heads] if config.shared_trunk else [[head] for head in heads]
        self.detectors = nn.ModuleList(
            yolo.Detector(
                _backbone(config, pretrained, folder),
                config.detector_width,
                config.expansion,
                [len(head) for head in own],
            )
            for own in self.heads
        )
        self.register_buffer("anchors", torch.ones(len(yolo.STRIDES), yolo.ANCHORS_A_CELL, 2))
        self.segmenter = Segmenter(config.segmenter, config.segmenter_width)
        self.classifier = BreastNet(config.patch_pixels, config.classifier_width)
        networks.placed(self)

    @torch.no_grad()
    def detect(self, frame: Frame, copies: int) -> Boxes:
        grey, kinds = networks.as_grey(frame.pixels), [k for own in self.heads for k in own]
        by_head: list[list[Boxes]] = [[] for _ in kinds]
        for number in range(copies):
            copy = _turned(grey, number)
            grid = Grid.over(copy.shape, self.anchors)
            outputs = [raw[0] for detector in self.detectors for raw in detector(copy[None])]
            for found, raw, own in zip(by_head, outputs, kinds, strict=True):
                found.append(_turned_back(boxes.candidates(raw, grid, own), number, grey.shape))
        *single, multi = map(boxes.merge_copies, by_head)
        thresholds = self.config.single_class_threshold, self.config.multi_class_threshold
        fused = boxes.fuse(Boxes.join(single), multi, *thresholds)
        centres = (fused.corners[:, :2] + fused.corners[:, 2:]) / 2
        inside = fused.select(((centres > 0) & (centres < centres.new_tensor(frame.size))).all(1))
        return inside.select(inside.scores.argsort(descending=True)[:_MOST_MARKS])

    @torch.no_grad()
    def patches(self, cuts: Tensor, kinds: Sequence[int]) -> tuple[Tensor, Tensor]:
        """The classifier's input, and the masks. Only masses are outlined: the rest stay whole."""
        masks = torch.ones_like(cuts, dtype=torch.bool)
        if masses := [at for at, kind in enumerate(kinds) if kind == MASS]:
            masks[masses] = self.segmenter(cuts[masses]) > 0
        return regions.masked_patches(cuts, masks, self.config.patch_pixels), masks


@dataclass
class Cascade(Predictor):
    parts: Networks
    svm: dict[str, Tensor]
    calibration: Calibration

    def __post_init__(self) -> None:
        self.view_rows = self.parts.config.view_rows

    @property
    def networks(self) -> Sequence[Any]:
        return [self.parts]

    def predict(self, breasts: Sequence[Breast]) -> list[Prediction]:
        predictions = []
        for breast in breasts:
            score, marks = self.assess(frame_views(breast, self.parts.config.shape))
            probability, positive = self.calibration.decide(score)
            # No box means normal.
            predictions.append(Prediction(probability, positive and bool(marks), marks=marks))
        return predictions

    def assess(self, frames: dict[str, Frame]) -> tuple[float, list[Mark]]:
        """A breast's score is the mean over its views of the highest lesion's."""
        by_view = [self._marks(view, frame) for view, frame in frames.items()]
        highest = [max((mark.score or 0 for mark in own), default=0) for own in by_view]
        return float(np.mean(highest)), [mark for own in by_view for mark in own]

    @torch.no_grad()
    def _marks(self, view: str, frame: Frame) -> list[Mark]:
        config = self.parts.config
        found = self.parts.detect(frame, config.copies)
        if not (corners := found.corners.tolist()):
            return []
        windows = [regions.region_around(box, config.region_pixels) for box in corners]
        cuts = regions.cut_regions([frame.pixels] * len(windows), windows)
        patches, masks = self.parts.patches(cuts, kinds := found.kinds.tolist())
        margins = svm_margins(self.svm, self.parts.classifier.features(patches))
        scores = (found.scores * torch.sigmoid(2 * margins)).tolist()
        marks = []
        for at, (box, kind) in enumerate(zip(corners, kinds, strict=True)):
            edges = trace(masks[at, 0].cpu().numpy()) if kind == MASS else []
            contour = frame.to_image(windows[at].move_back(edges[0])).round(5) if edges else None
            outline = [] if contour is None else contour.tolist()
            marks.append(Mark(view, bounds(frame.to_image(box)), outline, KINDS[kind], scores[at]))
        return marks

    def save(self, folder: Path) -> None:
        networks.save_weights(self.parts, folder / _WEIGHTS)
        safetensors.torch.save_file(self.svm, folder / _SVM)
        kinds = json.dumps([KINDS[kind] for kind in self.parts.kinds])
        (folder / _KINDS).write_text(kinds, encoding="utf-8")
        self.calibration.save(folder)


def load(parts: Sequence[Path]) -> Cascade:
    (folder,) = parts
    kinds = [KINDS.index(kind) for kind in json.loads((folder / _KINDS).read_bytes())]
    empty = Networks(Config.load(folder), kinds, pretrained=False)
    svm = safetensors.torch.load_file(folder / _SVM, networks.best_device().type)
    return Cascade(networks.load_weights(empty, folder / _WEIGHTS), svm, Calibration.load(folder))


def _backbone(config: Config, pretrained: bool, folder: Path | None) -> nn.Module:
    if config.backbone == "elan":
        return yolo.ElanBackbone(config.detector_width, config.expansion)
    options = {"features_only": True}
    network = networks.create_network(
        config.backbone, options, pretrained=pretrained, folder=folder
    )
    is_channels_first = getattr(network, "output_fmt", "NCHW") == "NCHW"
    if not (is_channels_first and set(yolo.STRIDES) <= set(network.feature_info.reduction())):
        raise InputError("The backbone must be convolutional, with strides of 8, 16 and 32.")
    return yolo.TimmBackbone(network)


def _turned(grey: Tensor, number: int) -> Tensor:
    """The number's three bits flip the rows, flip the columns, and transpose."""
    flipped = grey.flip([axis for axis in (0, 1) if number >> axis & 1])
    return flipped.T if number & 4 else flipped


def _turned_back(found: Boxes, number: int, shape: Sequence[int]) -> Boxes:
    points = found.corners.view(-1, 2, 2)
    points = points.flip(2) if number & 4 else points
    is_flipped = torch.tensor([bool(number & 2), bool(number & 1)], device=points.device)
    points = torch.where(is_flipped, points.new_tensor([shape[1], shape[0]]) - points, points)
    return found._replace(corners=points.sort(dim=1).values.flatten(1))
