"""Simulated readers, for demonstrations and rehearsals."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evaluation.birads import FORCED_CHOICES

_SEPARATION = 1.6
_BIRADS_BORDERS = (-0.4, 0.2, 0.6, 0.9, 1.4, 2.0)
_PROBABILITIES = ((-1.5, *_BIRADS_BORDERS, 3), (0, 1, 2, 4, 10, 50, 95, 100))
_AI_PULL = 1.1
_MEDIAN_SECONDS = 38
_ASSISTED_TIME_RATIO = 0.85


def simulate_reads(schedule: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Return `birads`, `probability` and `seconds` for each row of a schedule.

    Its columns are `reader`, `case`, `session`, `truth` and `ai`. Suspicion is a sum of normal
    reader, case and error terms, as in Roe and Metz (Acad Radiol 1997). `ai` is NaN where no AI is
    shown; elsewhere it runs from 0 to 1 and pulls suspicion its way.
    """
    rng = np.random.default_rng(seed)

    def effect(sd: float, *columns: str) -> NDArray[np.float64]:
        groups = schedule.groupby(list(columns))
        return rng.normal(0, sd, groups.ngroups)[groups.ngroup().to_numpy()]

    ai = schedule["ai"].to_numpy(dtype=float)
    suspicion = (
        schedule["truth"].to_numpy(dtype=float) * (_SEPARATION + effect(0.25, "reader"))
        + effect(0.2, "reader")
        + effect(0.7, "case")
        # Shared by both steps of a sequential read.
        + effect(0.7, "reader", "case", "session")
        + _AI_PULL * np.nan_to_num(ai - 0.5)
    )
    pace = effect(0.25, "reader") + effect(0.25, "case") + rng.normal(0, 0.2, len(schedule))
    seconds = _MEDIAN_SECONDS * np.exp(pace) * np.where(np.isnan(ai), 1, _ASSISTED_TIME_RATIO)
    simulated = {
        "birads": np.array(FORCED_CHOICES)[np.searchsorted(_BIRADS_BORDERS, suspicion)],
        "probability": np.interp(suspicion, *_PROBABILITIES).round().astype(int),
        "seconds": seconds.round(3),
    }
    return pd.DataFrame(simulated, index=schedule.index)
