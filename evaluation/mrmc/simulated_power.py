"""The power of an actual schedule, by simulating the study and analysing it each time."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from evaluation.errors import InputError, NotEstimableError
from evaluation.mrmc import merit
from evaluation.mrmc.catalogue import FIGURES_OF_MERIT
from evaluation.mrmc.checks import require_choice, require_test
from evaluation.mrmc.contrasts import clearance
from evaluation.mrmc.covariances import Covariances
from evaluation.mrmc.design import Design
from evaluation.mrmc.obuchowski_rockette import ObuchowskiRockette
from evaluation.mrmc.reads import Floats, Reads
from evaluation.mrmc.roe_metz import DEFAULT_ASSUMPTIONS, Assumptions, RoeMetz

USUAL_STUDIES = 2000
FEWEST_STUDIES = 200
MAX_SIMULATED_READS = 2_000_000_000

_USUAL_READS = 30_000_000
"""About a second's work. Larger schedules are simulated fewer times."""
_READS_AT_ONCE = 200_000


@dataclass(frozen=True)
class SimulatedPower:
    power: float
    """The share of studies that were significant, or with a margin showed non-inferiority."""
    power_se: float
    """The simulation's own standard error."""
    studies: int
    half_width: float
    """The median half-width of the difference's interval."""
    coverage: float
    """The share of intervals that held the assumed gain."""
    design: str

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def simulate_power(
    schedule: pd.DataFrame,
    assumptions: Assumptions | None = None,
    fom: str = "auc",
    *,
    alpha: float = 0.05,
    margin: float | None = None,
    studies: int | None = None,
    seed: int = 0,
) -> SimulatedPower:
    """Power of the default analysis, for one of `DEFAULT_ASSUMPTIONS`' figures of merit.

    `schedule` has a row per assignment: `reader`, `arm`, `case` and `truth`. Of two arms the first
    in sorted order is the assisted one. With one arm, the readers are compared with a standalone AI
    that is better by the gain. Raises `NotEstimableError` for a schedule too small to analyse.
    """
    require_choice("simulated figure of merit", fom, DEFAULT_ASSUMPTIONS)
    require_test(alpha, margin, of_proportion=fom != "time")
    assumptions = assumptions or DEFAULT_ASSUMPTIONS[fom]
    model = schedule_model(schedule, assumptions, fom)
    size = model.present.size
    if studies is None:
        studies = min(max(_USUAL_READS // size, FEWEST_STUDIES), USUAL_STUDIES)
    if not 0 < studies * size <= MAX_SIMULATED_READS:
        raise InputError(f"Simulate at least one study, and at most {MAX_SIMULATED_READS:,} reads.")

    batches = _analysed(model, studies, np.random.default_rng(seed))
    difference, se, df = np.concatenate(list(batches), axis=1)
    # A study with no variation gets no interval, and so shows nothing.
    half_width = np.where(se > 1e-12, se * stdtrit(df, 1 - alpha / 2), np.inf)
    distance = abs(difference) if margin is None else clearance(difference, fom, margin)
    power = float(np.mean(distance > half_width))
    covered = np.isfinite(half_width) & (abs(difference - assumptions.gain) <= half_width)
    return SimulatedPower(
        power=power,
        power_se=math.sqrt(power * (1 - power) / studies),
        studies=studies,
        half_width=float(np.median(np.nan_to_num(half_width, posinf=0))),
        coverage=float(covered.mean()),
        design=Design.of(model.present).name,
    )


def schedule_model(schedule: pd.DataFrame, assumptions: Assumptions, fom: str) -> RoeMetz:
    """The model for the readers and cases that `analyze` would use."""
    reads = Reads.from_frame(schedule.assign(rating=0.0))
    standalone = len(reads.arms) == 1
    if len(reads.arms) > 2:
        raise InputError("A simulated schedule has one arm or two.")
    if standalone and fom == "time":
        raise NotEstimableError("A standalone AI has no reading time to compare.")
    if fom in ("sensitivity", "specificity"):
        reads = reads.of_cases(reads.truth == (fom == "sensitivity"))
    measured = merit.auc(reads.values, reads.truth) if fom == "auc" else merit.mean(reads.values)
    present = reads.present[:, measured.fewest_cases.min(axis=0) > 1]
    if present.shape[1] < 2:
        raise NotEstimableError(
            f"Power for {FIGURES_OF_MERIT[fom].label} needs two readers, each with two cases of "
            "every class that it rests on, in each arm."
        )
    was_read = present.any(axis=(0, 1))
    present = np.broadcast_to(present[..., was_read], (2, present.shape[1], was_read.sum()))
    return RoeMetz(assumptions, fom, present.copy(), reads.truth[was_read], standalone)


def _analysed(model: RoeMetz, studies: int, rng: np.random.Generator) -> Iterator[Floats]:
    """Each study's difference, its standard error and its df, a batch at a time."""
    _, readers, cases = model.present.shape
    used = np.ones((2, readers), dtype=bool)
    batch = max(_READS_AT_ONCE // model.present.size, 1)
    for done in range(0, studies, batch):
        drawn = model.draw(rng, min(batch, studies - done))
        # The shifts of a mean or an AUC are already centred.
        covariances = Covariances.from_deviations(drawn.shifts, used, (cases - 1) / cases)
        fit = ObuchowskiRockette(drawn.values, covariances, "rrrc", cases)
        variance, df = fit.error_term(readers)
        yield np.stack([fit.means[:, 0] - fit.means[:, 1], np.sqrt(2 * variance), df])
