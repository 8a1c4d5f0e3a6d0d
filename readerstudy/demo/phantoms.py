"""Phantom mammograms: drawn, not acquired. Every breast is drawn as a left one."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

ROWS, COLUMNS = 1024, 704
SPACING_MM = 0.22
MALIGNANT_LESIONS = ("mass", "calcification", "distortion")
BENIGN_LESION = "cyst"

Floats = NDArray[np.float32]
_Y = np.arange(ROWS, dtype=np.float32)[:, None]
_X = np.arange(COLUMNS, dtype=np.float32)[None, :]
_PATCH = 160
_CENTRE = _PATCH // 2


@dataclass(frozen=True)
class Anatomy:
    """What a patient's four views have in common."""

    depth: float
    half_height: float
    density: float
    coarse_calcifications: int = 0
    """Benign, and brighter than any cancer."""

    @classmethod
    def draw(cls, rng: Generator, *, hard: bool) -> "Anatomy":
        shape = rng.uniform(430, 600), rng.uniform(350, 430), rng.uniform(0.1, 0.9)
        return cls(*shape, int(rng.integers(6)) if hard else 0)


@dataclass(frozen=True)
class Lesion:
    kind: str
    radius: float
    reach: float
    """From the chest wall (0) to the nipple (1): the same in both views."""
    contrast: float

    @classmethod
    def draw(cls, kind: str, rng: Generator, *, hard: bool) -> "Lesion":
        """Hard cancers are fainter, and hard cysts as dense as masses: only shape tells."""
        size = rng.uniform(16, 28), rng.uniform(0.3, 0.7)
        if hard:
            return cls(kind, *size, rng.uniform(0.55, 0.85))
        return cls(kind, *size, 0.36 if kind == BENIGN_LESION else 1)


def draw_view(
    anatomy: Anatomy, view: str, lesion: Lesion | None, rng: Generator
) -> tuple[NDArray[np.uint16], NDArray[np.float64]]:
    """Return 12-bit pixels, and the lesion's outline as points, x then y."""
    slant = 0.22 if view == "MLO" else 0.0
    middle = ROWS / 2 + rng.uniform(-15, 15)
    across = (_Y - middle - slant * _X) / anatomy.half_height
    along = _X / anatomy.depth
    inside = 1 - along**2 - across**2 * (1 + 0.5 * along)
    muscle = np.float32(0)
    if view == "MLO":
        axilla = 0.8 * (1 - (_X / (anatomy.depth * (0.42 + 0.25 * _Y / middle))) ** 2)
        axilla -= 2 * np.maximum(_Y / middle - 0.6, 0) ** 2
        inside = (inside + axilla + np.hypot(inside - axilla, 0.3)) / 2
        muscle = np.clip((1 - _X / (0.36 * anatomy.depth) - _Y / (1.25 * middle)) * 9, 0, 1)
    nipple = 0.05 * (
        1 - ((_X - anatomy.depth) / 18) ** 2 - (across * anatomy.half_height / 26) ** 2
    )
    thickness = np.sqrt(np.clip(np.maximum(inside, nipple) * 3.5, 0, 1))

    gland_region = np.clip(1.25 - ((along - 0.5) / 0.42) ** 2 - (across / 0.62) ** 2, 0, 1)
    gland = np.clip(0.3 * _texture(rng, (96, 48, 24, 12)) + anatomy.density, 0, 1.1) * gland_region
    strands = np.exp(-5 * np.abs(_texture(rng, (40, 20)))) * (0.4 + gland_region)
    tissue = 0.3 + 0.2 * gland + 0.05 * strands + 0.012 * _texture(rng, (8, 4, 2))
    tissue = tissue + muscle * (0.2 - 0.12 * _Y / middle)

    for _ in range(anatomy.coarse_calcifications):
        x, y = rng.uniform(0.1, 0.7) * anatomy.depth, middle + rng.uniform(-200, 200)
        speck = np.s_[int(y) - 8 : int(y) + 9, int(x) - 8 : int(x) + 9]
        distance = np.hypot(*np.ogrid[-8:9, -8:9])
        tissue[speck] += rng.uniform(0.3, 0.5) * np.clip(rng.uniform(3, 6) - distance, 0, 1)

    outline: NDArray[np.float64] = np.empty((0, 2))
    if lesion:
        x = lesion.reach * anatomy.depth
        y = middle + slant * x + rng.uniform(-0.4, 0.4) * anatomy.half_height
        region = np.s_[int(y) - _CENTRE : int(y) + _CENTRE, int(x) - _CENTRE : int(x) + _CENTRE]
        patch, outline = _draw_lesion(lesion, rng)
        tissue[region] += lesion.contrast * patch
        outline = outline + np.array([int(x), int(y)]) - _CENTRE + 0.5
    return (np.clip(tissue * thickness, 0, 1) * 4095).astype(np.uint16), outline


def _texture(rng: Generator, grains: tuple[int, ...]) -> Floats:
    """Unit noise with detail at each grain size, stretched towards the nipple."""
    total = np.zeros((ROWS, COLUMNS), dtype=np.float32)
    weights = np.sqrt(np.array(grains, dtype=np.float32) / sum(grains))
    for grain, weight in zip(grains, weights, strict=True):
        coarse = rng.standard_normal((ROWS // grain, 2 * COLUMNS // (3 * grain)), dtype=np.float32)
        total += weight * cv2.resize(coarse, (COLUMNS, ROWS), interpolation=cv2.INTER_CUBIC)
    return total


def _draw_lesion(lesion: Lesion, rng: Generator) -> tuple[Floats, NDArray]:
    """Its brightness, and its outline: a mass's leaves out the spicules."""
    patch = np.zeros((_PATCH, _PATCH), dtype=np.float32)

    def point(angle: float, distance: float) -> tuple[int, int]:
        return round(_CENTRE + distance * np.cos(angle)), round(_CENTRE + distance * np.sin(angle))

    def spicules(count: int, brightness: float) -> None:
        for angle in rng.uniform(0, 2 * np.pi, count):
            tip = point(angle, lesion.radius * rng.uniform(1.5, 2.7))
            cv2.line(patch, point(angle, 3), tip, brightness * rng.uniform(0.6, 1), 2)

    angles = np.linspace(0, 2 * np.pi, 14, endpoint=False)
    outline = np.array([point(angle, 1.4 * lesion.radius) for angle in angles])
    if lesion.kind == "mass":
        spicules(22, 0.13)
        outline = np.array([point(each, lesion.radius * rng.uniform(0.7, 1.2)) for each in angles])
        cv2.fillPoly(patch, [outline], rng.uniform(0.2, 0.3))
        blur = 2.5
    elif lesion.kind == "distortion":
        spicules(30, 0.2)
        blur = 1.3
    elif lesion.kind == "calcification":
        for angle in rng.uniform(0, 2 * np.pi, 28):
            speck = point(angle, 1.4 * lesion.radius * np.sqrt(rng.uniform()))
            cv2.circle(patch, speck, int(rng.integers(1, 3)), rng.uniform(0.3, 0.5), -1)
        blur = 0.6
    else:
        axes = (round(lesion.radius), round(0.8 * lesion.radius))
        tilt = int(rng.uniform(0, 180))
        outline = np.array(cv2.ellipse2Poly((_CENTRE, _CENTRE), axes, tilt, 0, 345, 15))
        cv2.fillPoly(patch, [outline], 0.25)
        blur = 1.5
    return np.asarray(cv2.GaussianBlur(patch, (0, 0), blur), dtype=np.float32), outline
