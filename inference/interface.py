"""What every model takes and gives. Importing this does not import torch."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Views = Mapping[str, NDArray[np.uint8]]
"""One breast's images as a reader sees them, by view name."""

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the image's width and height."""

Contour = Sequence[Sequence[float]]
"""Points, x then y, in the same fractions."""

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Breast:
    side: str
    views: Views
    age: int | None = None
    density: str = ""
    """A to D, where known."""


@dataclass(frozen=True)
class Lesion:
    view: str
    box: Box
    contour: Contour = ()
    kind: str = ""
    malignant: bool | None = None


@dataclass(frozen=True)
class Example:
    """A training breast. Pixels load on demand, since a dataset outgrows memory."""

    load: Callable[[], Breast]
    malignant: bool
    patient: str
    dataset: str
    key: str
    """Equal only where `load` gives the same breast, so that work on it can be cached."""
    name: str = ""
    """What a message calls it."""
    images: Mapping[str, str] = field(default_factory=dict)
    """Each view's pixel hash, by which a prediction names a similar image."""
    lesions: Sequence[Lesion] = ()


@dataclass(frozen=True)
class Heatmap:
    """A grid, 0 to 1, that stretches over `box` of its image."""

    values: Floats
    box: Box


@dataclass(frozen=True)
class Mark:
    view: str
    box: Box
    contour: Contour = ()
    kind: str = ""
    score: float | None = None


@dataclass(frozen=True)
class Neighbour:
    """A training image that resembles the breast."""

    pixel_hash: str
    malignant: bool
    similarity: float


@dataclass(frozen=True)
class Prediction:
    probability: float
    positive: bool
    heatmaps: Mapping[str, Heatmap] = field(default_factory=dict)
    marks: Sequence[Mark] = ()
    similar: Sequence[Neighbour] = ()
    """Nearest first."""
    expert: str = ""
    """The dataset whose expert answered, in an ensemble."""


class Predictor(ABC):
    view_rows: int
    """How many rows the model resizes a breast to; larger images are only slower."""

    @abstractmethod
    def predict(self, breasts: Sequence[Breast]) -> list[Prediction]:
        """One prediction each. Raises InputError if the model cannot use one of them."""

    @property
    def networks(self) -> Sequence[Any]:
        """Its torch modules, whose size and work a benchmark reports."""
        return ()

    def predict_by_stage(self, breast: Breast, final: Prediction) -> list[Prediction]:
        """What it answered as each of its parts was added, given its answer with all of them."""
        return [final]
