"""Rotated, scaled and flipped windows on an image, drawn from torch's seeded generator."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from inference.framing import Points

_GAIN = 0.15


def uniform(low: float, high: float) -> float:
    return low + (high - low) * float(torch.rand(()))


def pick(count: int) -> int:
    return int(torch.randint(count, ()))


def random_gain() -> float:
    return uniform(1 - _GAIN, 1 + _GAIN)


@dataclass(frozen=True)
class Window:
    matrix: NDArray[np.float64]
    """From a point of the image to a point of the window."""
    shift: NDArray[np.float64]
    shape: tuple[int, int]

    @classmethod
    def around(
        cls,
        centre: ArrayLike,
        shape: tuple[int, int],
        zoom: float = 1,
        degrees: float = 0,
        *,
        flipped: bool = False,
    ) -> Self:
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        matrix = zoom * np.array([[cos, -sin], [sin, cos]]) * [-1 if flipped else 1, 1]
        return cls(matrix, np.divide(shape[::-1], 2) - matrix @ np.asarray(centre), shape)

    @classmethod
    def random(
        cls, centre: ArrayLike, shape: tuple[int, int], zoom: float, spread: float, degrees: float
    ) -> Self:
        zoom *= (1 + spread) ** uniform(-1, 1)
        return cls.around(centre, shape, zoom, uniform(-degrees, degrees), flipped=bool(pick(2)))

    def cut(self, image: NDArray) -> NDArray[np.float32]:
        """From 0 to 1, given bytes."""
        source = image.astype(np.float32) / 255
        if (shrink := abs(np.linalg.det(self.matrix)) ** -0.5) > 1.5:
            cv2.GaussianBlur(source, (0, 0), 0.4 * shrink, dst=source)  # Or specks would be lost.
        # OpenCV counts from pixels' centres.
        affine = np.column_stack([self.matrix, self.move(np.full(2, 0.5)) - 0.5])
        return np.asarray(cv2.warpAffine(source, affine, self.shape[::-1]), dtype=np.float32)

    def move(self, points: Points) -> Points:
        return points @ self.matrix.T + self.shift

    def move_back(self, points: Points) -> Points:
        return (points - self.shift) @ np.linalg.inv(self.matrix).T
