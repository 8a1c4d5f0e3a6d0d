"""How well marks find lesions: FROC and average precision.

A mark finds a lesion if its centre lies in the lesion's box. Each lesion is found once, by its
highest-scored mark; every other mark is false.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from evaluation.metrics import Floats, Outcomes, average_precision
from evaluation.mrmc.merit import ratio

Box = Sequence[float]
"""Left, top, right and bottom."""

FALSE_MARK_RATES = (0.25, 0.5, 1, 2)


class Region(NamedTuple):
    """A lesion, or a mark with its score."""

    box: Box
    kind: str = ""
    score: float = 0


class MarkedImage(NamedTuple):
    lesions: Sequence[Region]
    marks: Sequence[Region]

    def of_kind(self, kind: str) -> "MarkedImage":
        return MarkedImage(*([each for each in own if each.kind == kind] for own in self))


def contains(box: Box, x: float, y: float) -> bool:
    return box[0] <= x <= box[2] and box[1] <= y <= box[3]


@dataclass(frozen=True)
class Detections:
    marks: Outcomes
    """A mark's truth is whether it found a lesion."""
    image_of_mark: NDArray[np.intp]
    lesions: NDArray[np.intp]
    """How many each image has."""

    @classmethod
    def match(cls, images: Sequence[MarkedImage]) -> Self:
        hits, scores, owners = [], [], []
        for at, (lesions, marks) in enumerate(images):
            unfound = list(lesions)
            for (left, top, right, bottom), _, score in sorted(marks, key=lambda m: -m.score):
                centre = (left + right) / 2, (top + bottom) / 2
                if found := [each for each in unfound if contains(each.box, *centre)]:
                    unfound.remove(found[0])
                hits.append(bool(found))
                scores.append(score)
                owners.append(at)
        counts = np.array([len(image.lesions) for image in images])
        return cls(Outcomes.of(hits, scores, hits), np.array(owners, dtype=np.intp), counts)

    def froc(self, weights: Floats | None = None) -> tuple[Floats, Floats]:
        """False marks an image, and the share of lesions found, as the threshold falls."""
        weights = np.ones(len(self.lesions)) if weights is None else weights
        hits, alarms = self.marks.counts_by_threshold(weights[..., self.image_of_mark])
        images, lesions = weights.sum(axis=-1), weights @ self.lesions
        return alarms / images[..., None], ratio(hits, lesions[..., None])

    def measures(self, weights: Floats | None = None) -> dict[str, Floats]:
        """`weights` count each image, by bootstrap resample."""
        weights = np.ones(len(self.lesions)) if weights is None else weights
        hits, alarms = self.marks.counts_by_threshold(weights[..., self.image_of_mark])
        false_rate, found = self.froc(weights)
        return {
            "found": found[..., -1],
            "false_marks": false_rate[..., -1],
            "precision": ratio(hits, hits + alarms)[..., -1],
            "average_precision": average_precision(hits, alarms, weights @ self.lesions),
            **{
                f"found_at_{rate}": (found * (false_rate <= rate)).max(axis=-1)
                for rate in FALSE_MARK_RATES
            },
        }
