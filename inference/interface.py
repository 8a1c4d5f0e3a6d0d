"""What every model takes and gives. Importing this does not import torch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

Views = Mapping[str, NDArray[np.uint8]]
"""One breast's images as a reader sees them, by view name."""

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the image's width and height."""

Progress = Callable[[float, str], None]
"""Takes the share done and what is being done. It may raise to stop the work."""


@dataclass(frozen=True)
class Breast:
    side: str
    views: Views


@dataclass(frozen=True)
class Example:
    """A training breast. Pixels load on demand, since a dataset outgrows memory."""

    load: Callable[[], Breast]
    malignant: bool
    patient: str
    dataset: str


@dataclass(frozen=True)
class Heatmap:
    """A coarse grid, 0 to 1, that stretches over `box` of its image."""

    values: NDArray[np.float32]
    box: Box


@dataclass(frozen=True)
class Prediction:
    probability: float
    positive: bool
    heatmaps: dict[str, Heatmap]


class Schedule(BaseModel, frozen=True, extra="forbid"):
    """How a backbone is fine-tuned."""

    epochs: int = 0
    """Zero leaves the backbone as it was pretrained."""
    batch_size: int = 4
    learning_rate: float = 5e-5
    mixup_alpha: float = 0.2


class Predictor(Protocol):
    @property
    def view_rows(self) -> int:
        """How many rows the model resizes a breast to; larger images are only slower."""

    @property
    def device_name(self) -> str: ...

    @property
    def validation_aucs(self) -> dict[str, float]:
        """By dataset, on training patients that were kept out of the fit."""

    def predict(self, breast: Breast) -> Prediction: ...

    def save(self, folder: Path) -> None: ...
