"""Simulated studies in the manner of Roe and Metz (Acad Radiol 1997).

A read's hidden score is a sum of normal terms for the case, the reader and the arm. The terms are
scaled so that the figure of merit has the stated mean and spread, in its own units.
"""

import math
from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from evaluation.errors import InputError
from evaluation.mrmc import merit
from evaluation.mrmc.reads import Flags, Floats
from evaluation.mrmc.tally import UNREAD, Tally

_SD_OF_LOG_TIME = 0.45
_LOCATIONS = np.linspace(-8, 20, 2801)


@dataclass(frozen=True)
class Assumptions:
    """What a study is expected to show. The first four are in the figure of merit's units."""

    unassisted: float = 0.80
    """The average reader's result without AI."""
    gain: float = 0.05
    """Assisted, or the AI alone, minus unassisted."""
    reader_sd: float = 0.04
    """The standard deviation of readers' true results."""
    gain_sd: float = 0.02
    """The standard deviation of readers' true gains."""
    reader_correlation: float = 0.5
    """Between two readers' scores for cases of one class."""
    arm_correlation: float = 0.7
    """Between one reader's scores in the two arms: about 0.9 if one follows the other at once."""
    rating_levels: int = 7
    """Points on the rating scale: 7 for BI-RADS 1 to 5 with 4A to 4C."""

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, astuple(self))):
            raise InputError("Every assumption must be a finite number.")
        if min(self.reader_sd, self.gain_sd) < 0:
            raise InputError("A standard deviation cannot be negative.")
        if not (0 <= self.reader_correlation < 1 and 0 <= self.arm_correlation < 1):
            raise InputError("A correlation must be at least 0 and below 1.")
        if not 3 <= self.rating_levels <= 101:
            raise InputError("The rating scale must have 3 to 101 levels.")


DEFAULT_ASSUMPTIONS = {
    "auc": Assumptions(),
    "sensitivity": Assumptions(reader_sd=0.08, gain_sd=0.04),
    "specificity": Assumptions(reader_sd=0.08, gain_sd=0.04),
    "accuracy": Assumptions(),
    "time": Assumptions(unassisted=40, gain=-6, reader_sd=10, gain_sd=4),
}
"""For each figure of merit that can be simulated."""


@dataclass(frozen=True)
class RoeMetz:
    """Arm 0 is assisted, or the AI alone, and arm 1 is unassisted."""

    assumptions: Assumptions
    fom: str
    present: Flags
    """By arm, reader and case."""
    truth: Flags
    standalone: bool = False

    def __post_init__(self) -> None:
        low, high = {"auc": (0.5, 0.98), "time": (1, 3600)}.get(self.fom, (0.02, 0.98))
        if not all(low <= round(target, 9) <= high for target in self._targets):
            raise InputError(
                f"The expected result must lie between {low:g} and {high:g}, with and without AI."
            )

    def draw(self, rng: np.random.Generator, studies: int) -> merit.Merit:
        """Each simulated reader's figure of merit and its jackknife, by study."""
        scores = self.scores(rng, studies)
        if self.fom != "auc":
            outcome = np.exp(_SD_OF_LOG_TIME * scores) if self.fom == "time" else scores > 0
            return merit.mean(np.where(self.present, outcome, np.nan).astype(float))
        classes = np.where(self.present, self.truth, UNREAD)
        levels = self.assumptions.rating_levels
        return merit.tallied_auc(Tally.of_ranks(self.ratings(scores), classes, levels))

    def scores(self, rng: np.random.Generator, studies: int) -> NDArray[np.float32]:
        """By study, arm, reader and case."""
        given, (_, readers, cases) = self.assumptions, self.present.shape
        shared, repeated = given.reader_correlation, given.arm_correlation
        scores = rng.standard_normal((studies, 2, readers, cases), dtype=np.float32)
        if self.standalone:
            scores[:, 0] = scores[:, 0, :1]
        scores *= math.sqrt(1 - shared)
        by_case = math.sqrt(shared) * rng.standard_normal((studies, 2, 1, cases), dtype=np.float32)
        if self.standalone:
            # The AI agrees with a reader as another reader would.
            scores += by_case[:, :1]
        else:
            scores += by_case
            scores[:, 0] *= math.sqrt(1 - repeated**2)
            scores[:, 0] += repeated * scores[:, 1]

        location, per_unit = self._calibration
        skill = rng.normal(0, given.reader_sd, (studies, 1, readers))
        skill = skill + rng.normal(0, given.gain_sd / math.sqrt(2), (studies, 2, readers))
        shift = (location[:, None] + per_unit[:, None] * skill)[..., None].astype(np.float32)
        scores += shift * self.truth if self.fom == "auc" else shift
        return scores

    def ratings(self, scores: NDArray[np.float32]) -> NDArray[np.int8]:
        """Bin the scores at evenly spaced cuts."""
        first, second = self._cuts[:2].tolist()
        steps = scores * (1 / (second - first))
        steps += 1 - first / (second - first)
        return steps.clip(0, len(self._cuts), out=steps).astype(np.int8)

    @property
    def _targets(self) -> tuple[float, float]:
        return self.assumptions.unassisted + self.assumptions.gain, self.assumptions.unassisted

    @cached_property
    def _cuts(self) -> Floats:
        """From below the healthy cases' mean to above the diseased cases'."""
        separation = np.interp(max(self._targets), ndtr(_LOCATIONS / math.sqrt(2)), _LOCATIONS)
        return np.linspace(-1.5, separation + 1.5, self.assumptions.rating_levels + 1)[1:-1]

    @cached_property
    def _calibration(self) -> tuple[Floats, Floats]:
        """By arm: the mean score that gives the target, and the score per unit of merit."""
        given, fixed = self.assumptions, self._expected(0)
        reader_sd = math.hypot(given.reader_sd, given.gain_sd / math.sqrt(2))
        per_unit = 1 / np.interp(self._targets, fixed, np.gradient(fixed, _LOCATIONS)).clip(1e-3)
        per_unit[0] *= not self.standalone
        curves = [self._expected(reader_sd * each) for each in per_unit]
        if not all(c[0] < target < c[-1] for target, c in zip(self._targets, curves, strict=True)):
            raise InputError("Readers who vary that much cannot average that result.")
        locations = [
            np.interp(target, curve, _LOCATIONS)
            for target, curve in zip(self._targets, curves, strict=True)
        ]
        return np.array(locations), per_unit

    def _expected(self, reader_sd: float) -> Floats:
        """The average reader's figure of merit at each of the candidate mean scores."""
        sd = math.hypot(1, reader_sd)
        if self.fom == "time":
            return np.exp(_SD_OF_LOG_TIME * _LOCATIONS + min(_SD_OF_LOG_TIME * sd, 9) ** 2 / 2)
        if self.fom != "auc":
            return ndtr(_LOCATIONS / sd)
        healthy = np.diff(ndtr(self._cuts), prepend=0, append=1)
        diseased = np.diff(ndtr((self._cuts - _LOCATIONS[:, None]) / sd), prepend=0, append=1)
        return diseased @ (healthy.cumsum() - healthy / 2)
