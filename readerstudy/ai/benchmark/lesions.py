"""Whether a model's heatmaps, marks and contours lie on the library's lesions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from django.db.models import prefetch_related_objects

from evaluation import segmentation
from evaluation.detection import Detections, MarkedImage, Region, contains
from evaluation.model_uncertainty import Measure, means, summarise
from readerstudy.ai.benchmark.cases import Case
from readerstudy.ai.grids import peak
from readerstudy.ai.models import Prediction
from readerstudy.library.models import Image, Lesion

_MASK_ROWS = 1024


@dataclass
class LesionScores:
    estimates: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By section: `heatmaps`, `outlines`, `marks`, and `marks: KIND`."""
    counts: dict[str, int] = field(default_factory=dict)
    """What each section rests on."""
    froc: list[list[float]] | None = None


@dataclass(frozen=True)
class _View:
    person: int
    image: Image
    prediction: Prediction

    @property
    def cancers(self) -> list[Lesion]:
        """On a malignant breast, every lesion that is not known to be benign."""
        lesions = self.image.lesions.all() if self.image.breast.malignant else []
        return [lesion for lesion in lesions if lesion.malignant is not False]

    @property
    def marks(self) -> list[dict[str, Any]]:
        return [mark for mark in self.prediction.marks if mark["view"] == self.image.view]


def score_lesions(cases: Sequence[Case], answers: Sequence[Sequence[Prediction]]) -> LesionScores:
    views = [
        _View(case.person, image, prediction)
        for case, own in zip(cases, answers, strict=True)
        for images, prediction in zip(case.inputs, own, strict=True)
        for image in images
    ]
    prefetch_related_objects([view.image for view in views], "lesions")
    scores = LesionScores()
    for add in (_add_heatmaps, _add_marks, _add_outlines):
        add(scores, views)
    return scores


def _summary(measure: Measure, views: Sequence[_View]) -> dict[str, Any]:
    return summarise(measure, [v.person for v in views], [v.prediction.fold_id for v in views])


def _add_heatmaps(scores: LesionScores, views: Sequence[_View]) -> None:
    own = [view for view in views if view.cancers]
    if not any(view.prediction.heatmaps for view in own):
        return
    hits = []
    for view in own:
        heatmap = view.prediction.heatmaps.get(view.image.view)
        point = peak(heatmap) if heatmap else None
        hits.append(point is not None and any(contains(c.box, *point) for c in view.cancers))
    values = [{"peak_in_box": float(hit)} for hit in hits]
    scores.estimates["heatmaps"] = _summary(means(values), own)
    scores.counts["heatmaps"] = len(own)


def _add_marks(scores: LesionScores, views: Sequence[_View]) -> None:
    # Where a cancer has no recorded place, a mark is neither true nor false.
    own = [view for view in views if view.cancers or view.image.breast.malignant is False]
    images = [
        MarkedImage(
            [Region(each.box, each.kind) for each in view.cancers],
            [Region(m["box"], m["kind"], m["score"] or 0) for m in view.marks],
        )
        for view in own
    ]
    if not (any(image.lesions for image in images) and any(image.marks for image in images)):
        return
    kinds = {lesion.kind for image in images for lesion in image.lesions if lesion.kind}
    sections = {"marks": images}
    if kinds & {mark.kind for image in images for mark in image.marks}:
        sections |= {f"marks: {k}": [image.of_kind(k) for image in images] for k in sorted(kinds)}
    for name, section in sections.items():
        detections = Detections.match(section)
        scores.estimates[name] = _summary(detections.measures, own)
        scores.counts[name] = int(detections.lesions.sum())
    scores.froc = np.array(Detections.match(images).froc()).tolist()


def _add_outlines(scores: LesionScores, views: Sequence[_View]) -> None:
    """Only masses have an edge to agree on. A missed one scores 0, and has no distance."""
    own = [
        view
        for view in views
        if (lesions := view.image.lesions.all())
        and all(lesion.contour and lesion.kind in ("", "mass") for lesion in lesions)
    ]
    if not own or not any(mark["contour"] for view in views for mark in view.marks):
        return
    values = []
    for view in own:
        image = view.image
        scale = min(_MASK_ROWS / image.rows, 1)
        shape = (round(image.rows * scale), round(image.columns * scale))
        truth = segmentation.rasterise((each.contour for each in image.lesions.all()), shape)
        marked = segmentation.rasterise((m["contour"] for m in view.marks if m["contour"]), shape)
        distance = segmentation.hd95(truth, marked, (image.spacing_mm or np.nan) / scale)
        values.append(segmentation.overlap(truth, marked) | {"hd95_mm": distance})
    scores.estimates["outlines"] = _summary(means(values), own)
    scores.counts["outlines"] = len(own)
