"""Power and sample size in closed form (Hillis, Obuchowski and Berbaum, Acad Radiol 2011)."""

import math
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import nctdtr, ndtr, stdtrit

from evaluation.errors import InputError, NotEstimableError
from evaluation.mrmc.checks import require_choice, require_power, require_test
from evaluation.mrmc.contrasts import clearance
from evaluation.mrmc.covariances import Covariances
from evaluation.mrmc.obuchowski_rockette import INFERENCES, hillis
from evaluation.mrmc.reads import Floats
from evaluation.mrmc.results import Analysis
from evaluation.mrmc.roe_metz import DEFAULT_ASSUMPTIONS, Assumptions, RoeMetz

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MIN_CASES, MAX_CASES = 10, 100_000
MAX_READERS = 200

_CASES_COUNTED = {"sensitivity": "cancers", "specificity": "cases without cancer"}
_CANDIDATE_CASES = np.unique(np.geomspace(MIN_CASES, MAX_CASES, 120).round())


@dataclass(frozen=True)
class Variability:
    """The Obuchowski-Rockette components of a fully crossed study with this many cases."""

    fom: str
    cases: float
    var_tr: float
    var: float
    cov1: float
    cov2: float
    cov3: float

    @classmethod
    def from_pilot(cls, pilot: Analysis) -> Self:
        """The planned study keeps the pilot's case mix."""
        found = pilot.variance_components
        if not {"VarTR", "Cov1"} <= found.keys() or "crossed" not in pilot.design:
            raise NotEstimableError(
                "A pilot needs two arms and two readers who read the same cases in both, "
                "analysed by the Obuchowski-Rockette method."
            )
        if all(each.test.reason for each in pilot.differences):
            raise NotEstimableError("The pilot’s arms show no variation to plan from.")
        var, cov1, cov2, cov3 = (found[name] for name in ("Var", "Cov1", "Cov2", "Cov3"))
        # The power formula takes a negative Cov2 − Cov3 as zero throughout.
        var_tr = found["VarTR"] + max(cov3 - cov2, 0)
        return cls(pilot.fom, pilot.cases, var_tr, var, cov1, cov2, cov3)

    @classmethod
    def from_assumptions(
        cls, assumptions: Assumptions, fom: str = "auc", prevalence: float = 0.5
    ) -> Self:
        """The covariances that simulated readers show, where this share of cases is diseased."""
        require_choice("simulated figure of merit", fom, DEFAULT_ASSUMPTIONS)
        if not 0.005 <= prevalence <= 0.95:
            raise InputError("The share of cancers must lie between 0.005 and 0.95.")
        readers, cases = 6, 4000
        present = np.ones((2, readers, cases), dtype=bool)
        model = RoeMetz(assumptions, fom, present, np.arange(cases) < round(cases * prevalence))
        shifts = model.draw(np.random.default_rng(0), studies=60).shifts
        averages = Covariances.jackknife(shifts, present[..., 0]).averages
        return cls(fom, cases, assumptions.gain_sd**2 / 2, *(float(x.mean()) for x in averages))


@dataclass(frozen=True)
class SampleSize:
    readers: int
    cases: int | None
    """None where the target is unreachable with these readers."""
    power: float
    """With that many cases; where unreachable, the most that any number gives."""

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"reachable": self.cases is not None}


@dataclass(frozen=True)
class Plan:
    """Two arms whose true difference, the first minus the second, is `effect`.

    With several `blocks`, readers and cases are split evenly and each group reads only its own.
    """

    variability: Variability
    effect: float
    alpha: float = 0.05
    margin: float | None = None
    inference: str = "rrrc"
    blocks: int = 1

    def __post_init__(self) -> None:
        require_test(self.alpha, self.margin, of_proportion=self.variability.fom != "time")
        require_choice("inference", self.inference, INFERENCES)
        if not math.isfinite(self.effect):
            raise InputError("The effect must be a finite number.")
        if not 1 <= self.blocks <= MAX_READERS // 2:
            raise InputError(f"There must be 1 to {MAX_READERS // 2} blocks.")

    @property
    def unit(self) -> str:
        """What a number of cases counts."""
        return _CASES_COUNTED.get(self.variability.fom, "cases")

    @property
    def fewest_readers(self) -> int:
        return max(self.blocks, 2)

    def distribution(self, readers: ArrayLike, cases: ArrayLike) -> tuple[Floats, Floats]:
        """The noncentrality of the test's t statistic, and its degrees of freedom."""
        team, size = np.broadcast_arrays(np.asarray(readers, float), np.asarray(cases, float))
        if team.min() < self.fewest_readers or team.max() > MAX_READERS or size.min() < MIN_CASES:
            raise InputError(
                f"Plan for {self.fewest_readers} to {MAX_READERS} readers, and at least "
                f"{MIN_CASES} cases."
            )
        given = self.variability
        scale = given.cases * self.blocks / size
        same_block = (team / self.blocks - 1) / (team - 1)
        shared = scale * max(given.cov2 - given.cov3, 0) * same_block
        interaction = 0 if self.inference == "frrc" else max(given.var_tr, 0)
        mean_square = interaction + np.maximum(scale * (given.var - given.cov1) - shared, 0)
        variance, df = hillis(
            mean_square, team - 1, team, 0 if self.inference == "rrfc" else shared
        )
        distance = (
            abs(self.effect)
            if self.margin is None
            else clearance(self.effect, given.fom, self.margin)
        )
        fixed_readers = self.inference == "frrc"
        return distance / np.sqrt(2 * variance).clip(1e-12), np.where(fixed_readers, np.inf, df)

    def power(self, readers: ArrayLike, cases: ArrayLike) -> Floats:
        """Of the two-sided test or, with a margin, of showing non-inferiority."""
        shift, df = self.distribution(readers, cases)
        critical = np.asarray(stdtrit(df, 1 - self.alpha / 2), float)
        power = _exceeds(critical, shift, df)
        return np.add(power, _exceeds(critical, -shift, df)) if self.margin is None else power

    def sample_size(self, readers: int, power: float = 0.8) -> SampleSize:
        """The fewest cases that give this power."""
        require_power(power, self.alpha)
        # Power can fall again as cases grow, since the df tend to those of the readers alone.
        coarse = self.power(readers, _CANDIDATE_CASES)
        if coarse.max() < power:
            return SampleSize(readers, None, float(coarse.max()))
        first = int((coarse >= power).argmax())
        cases = np.arange(_CANDIDATE_CASES[max(first - 1, 0)], _CANDIDATE_CASES[first] + 1)
        fine = self.power(readers, cases)
        first = int((fine >= power).argmax())
        return SampleSize(readers, int(cases[first]), float(fine[first]))

    def verdict(self, readers: int, power: float = 0.8) -> str:
        """The sample size in a sentence, or that the target is unreachable and what would help."""
        size = self.sample_size(readers, power)
        if size.cases:
            return f"{readers} readers need {size.cases:,} {self.unit} for {power:.0%} power."
        teams = np.arange(readers, MAX_READERS + 1)
        enough = teams[self.power(teams, MAX_CASES) >= power]
        remedy = (
            f"It takes at least {enough[0]} readers."
            if len(enough)
            else f"Not even {MAX_READERS} readers reach it."
        )
        return (
            f"{power:.0%} power is unreachable with {readers} readers: no number of {self.unit} "
            f"up to {MAX_CASES:,} gives more than {math.floor(100 * size.power)}%. {remedy}"
        )

    def table(self, readers: int | None = None, cases: int | None = None) -> pd.DataFrame:
        """Power by readers, down, and cases, across: usual sizes, and the ones given."""
        teams = {
            n for n in (4, 6, 8, 10, 12, 16, 20, 30, readers) if n and n >= self.fewest_readers
        }
        sizes = sorted({n for n in (50, 100, 150, 200, 300, 400, 600, 1000, cases) if n})
        rows = np.array(sorted(teams or {self.fewest_readers}))
        return pd.DataFrame(self.power(rows[:, None], sizes), index=rows, columns=sizes)

    def plot(
        self, power: float = 0.8, readers: int | None = None, cases: int | None = None
    ) -> "Figure":
        """`table` as a chart, with the sizes that reach this power marked."""
        # Matplotlib takes longer to load than a plan takes to compute.
        from evaluation.mrmc.plots import power_figure

        return power_figure(self.table(readers, cases), power, self.unit)


def _exceeds(critical: Floats, shift: Floats, df: Floats) -> Floats:
    """The chance that a noncentral t lies above the critical value."""
    exact = 1 - nctdtr(np.minimum(df, 1e7), shift.clip(-1e3, 1e3), critical)
    # SciPy gives NaN far out in a tail, where the normal is as good.
    return np.where(np.isnan(exact) | (df > 1e7), ndtr(shift - critical), exact)
