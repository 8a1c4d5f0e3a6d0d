"""Joining findings to a dataset, and combining them into one prediction a breast."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from evaluation.errors import InputError
from readerstudy.ai.catalogue import NOT_PROCESSED, input_key
from readerstudy.ai.grids import encode_heatmap
from readerstudy.ai.inputs import Input, inputs_of
from readerstudy.ai.models import Prediction
from readerstudy.ai.outputs.findings import Finding
from readerstudy.imaging.hanging import Turn
from readerstudy.library.joining import Index, NoMatchError, file_size
from readerstudy.library.models import Breast, Dataset, Exam, Image
from readerstudy.library.outlines import Outline, place

ABSENT = {"clear": "No findings", "unprocessed": "Not processed"}
PER_BREAST = {"mean": "The mean of its views’ best scores", "highest": "Its highest score"}
PER_EXAM = {"highest": "Its higher breast", "mean": "The mean of its breasts"}
_MOST_STRETCH = 1.5
"""A network's square map may cover a whole mammogram, whose sides are up to 1.4 to 1."""
_FAILED = "The model reported that it failed on this breast."


@dataclass(frozen=True)
class Rules:
    """What the files do not say."""

    lowest: float
    highest: float
    threshold: float
    """Suspicious from this score upwards."""
    absent: str
    """What it means that an image has no row."""
    per_breast: str = "mean"
    per_exam: str = "highest"
    lowest_mark: float | None = None
    """Marks with a lower score count towards the breast's, but readers are not shown them."""
    are_probabilities: bool = False

    def __post_init__(self) -> None:
        is_ordered = self.lowest < self.threshold <= self.highest
        if not (is_ordered and math.isfinite(self.highest - self.lowest)):
            raise InputError("The threshold must lie above the lowest score, up to the highest.")
        if self.are_probabilities and (self.lowest, self.highest) != (0, 1):
            raise InputError("Probabilities run from 0 to 1.")

    def facts(self) -> list[tuple[str, str]]:
        shown = "All" if self.lowest_mark is None else f"From a score of {self.lowest_mark:g}"
        return [
            ("Scale", f"{self.lowest:g} to {self.highest:g}, suspicious from {self.threshold:g}"),
            ("No row means", ABSENT[self.absent]),
            ("A breast’s score", PER_BREAST[self.per_breast]),
            ("An exam’s score", PER_EXAM[self.per_exam]),
            ("Marks shown", shown),
        ]


@dataclass
class Joined:
    inputs: list[Input]
    """Every breast of the dataset."""
    findings: dict[Image | Breast | Exam, list[Finding]]
    marks: dict[Image, list[dict[str, Any]]]
    unmatched: list[str] = field(default_factory=list)

    @cached_property
    def retaken(self) -> set[tuple[int, str]]:
        """The breasts and views that have rows on an image other than the one that is read."""
        read = {image for own in self.inputs for image in own}
        others = (key for key in self.findings if isinstance(key, Image) and key not in read)
        return {(image.breast_id, image.view) for image in others if not image.tags}

    @property
    def counts(self) -> dict[str, int]:
        images = {image for own in self.inputs for image in own}
        without_row = [
            image
            for image in images
            if not any(key in self.findings for key in (image, image.breast, image.breast.exam))
        ]
        hidden = [key for key in self.findings if isinstance(key, Image) and key not in images]
        return {
            "matched": sum(map(len, self.findings.values())),
            "on_other_views": sum(len(self.findings[image]) for image in hidden),
            "images": len(images),
            "images_without_row": len(without_row),
        }


def join(findings: Sequence[Finding], dataset: Dataset) -> Joined:
    index, inputs = Index([dataset]), inputs_of(Breast.objects.filter(exam__dataset=dataset))
    joined = Joined(inputs, defaultdict(list), defaultdict(list))
    for finding in findings:
        subject: Image | Breast | Exam
        try:
            if finding.is_of_image:
                subject = index.image(finding.reference)
                if finding.outline:
                    joined.marks[subject].append(_mark(finding.outline, finding.score, subject))
            else:
                subject = (index.breast if finding.reference.side else index.exam)(
                    finding.reference
                )
        except NoMatchError as reason:
            joined.unmatched.append(f"{finding.where} {reason}.")
        else:
            joined.findings[subject].append(finding)
    joined.findings = dict(joined.findings)
    return joined


def combine(joined: Joined, rules: Rules) -> list[Prediction]:
    """Unsaved, and of no model yet."""
    for finding in (each for own in joined.findings.values() for each in own):
        if finding.score is not None and not rules.lowest <= finding.score <= rules.highest:
            raise InputError(
                f"{finding.where} has the score {finding.score:g}, outside the scale from "
                f"{rules.lowest:g} to {rules.highest:g}."
            )
    by_exam = defaultdict(list)
    for images in joined.inputs:
        by_exam[images[0].breast.exam_id].append(images)
    predictions = []
    for inputs in by_exam.values():
        breasts = [images[0].breast for images in inputs]
        own = [_predict(joined, images, breasts, rules) for images in inputs]
        scores = [each.score for each in own if each.score is not None]
        for each in own:
            if rules.per_exam == "mean":
                each.is_of_exam = True
                each.score = fmean(scores) if len(scores) == len(own) else None
            if each.score is None:
                each.failure, each.marks, each.heatmaps = each.failure or NOT_PROCESSED, [], {}
            else:
                each.positive = each.score >= rules.threshold
        predictions += own
    return predictions


def _predict(joined: Joined, images: Input, siblings: Sequence[Breast], rules: Rules) -> Prediction:
    """A breast's own score wins; then its exam's, if neither breast has one; then its views'."""
    breast = images[0].breast
    prediction = Prediction(breast=breast, input_key=input_key(images), precision="")
    of_breast, of_exam = joined.findings.get(breast, []), joined.findings.get(breast.exam, [])
    of_views = [joined.findings.get(image, []) for image in images]
    if any(each.has_failed for own in (of_breast, of_exam, *of_views) for each in own):
        prediction.failure = _FAILED
        return prediction
    score = _stated(of_breast)
    has_sides = any(_stated(joined.findings.get(each, [])) is not None for each in siblings)
    if not has_sides and (score := _stated(of_exam)) is not None:
        prediction.is_of_exam = True
    if score is None:
        is_clear = rules.absent == "clear" or any(f.is_clear for f in (*of_breast, *of_exam))
        views = [
            # If the model saw another take of this view, it has said nothing of this one.
            _view_score(own, rules, is_clear and (breast.pk, image.view) not in joined.retaken)
            for image, own in zip(images, of_views, strict=True)
        ]
        known = [each for each in views if each is not None]
        score = (fmean if rules.per_breast == "mean" else max)(known) if known else None
    prediction.score = score
    for image, own in zip(images, of_views, strict=True):
        prediction.marks += joined.marks.get(image, [])
        if grids := [each.heatmap for each in own if each.heatmap is not None]:
            if any(not np.array_equal(each, grids[0]) for each in grids):
                raise InputError(f"{own[-1].where} gives its image a second heatmap.")
            turned = Turn(**image.turn).apply(grids[0])
            stretch = turned.shape[0] * image.columns / (turned.shape[1] * image.rows)
            if not 1 / _MOST_STRETCH < stretch < _MOST_STRETCH:
                raise InputError(f"{own[-1].where} has a heatmap of another shape than its image.")
            prediction.heatmaps[image.view] = encode_heatmap(turned, (0, 0, 1, 1))
    return prediction


def _view_score(findings: Sequence[Finding], rules: Rules, is_clear: bool) -> float | None:
    """The view's own score, or its best mark's. A mark with no score is the top of the scale."""
    if (score := _stated([each for each in findings if not each.outline])) is not None:
        return score
    if marks := [each for each in findings if each.outline]:
        return max(rules.highest if each.score is None else each.score for each in marks)
    return rules.lowest if is_clear or any(each.is_clear for each in findings) else None


def _stated(findings: Sequence[Finding]) -> float | None:
    """The one score that these rows give their image, breast or exam."""
    by_score = {each.score: each.where for each in findings if each.score is not None}
    if len(by_score) > 1:
        first, second, *_ = by_score.values()
        raise InputError(
            f"{first} and {second[0].lower()}{second[1:]} give one image, breast or exam different "
            "scores. Remove one, or head a column that tells them apart, such as “side”."
        )
    return next(iter(by_score), None)


def _mark(outline: Outline, score: float | None, image: Image) -> dict[str, Any]:
    (lesion,) = place(outline, image, file_size(image), {})
    shape = {name: getattr(lesion, name) for name in ("box", "contour", "kind")}
    return {"view": image.view, **shape, "score": score}
