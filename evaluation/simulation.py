"""Simulated readers, for demonstrations and rehearsals."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evaluation.birads import FORCED_CHOICES
from evaluation.ueq.questionnaire import ANSWERS, NEUTRAL, Questionnaire

_SEPARATION = 1.6
_BIRADS_BORDERS = (-0.4, 0.2, 0.6, 0.9, 1.4, 2.0)
_AI_PULL = 1.1
_MEDIAN_SECONDS = 38
_ASSISTED_TIME_RATIO = 0.85


def simulate_reads(schedule: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Return `birads` and `seconds` for rows of `reader`, `case`, `truth` and `ai_probability`.

    Suspicion is a sum of normal reader, case and error terms, as in Roe and Metz (Acad Radiol
    1997). `ai_probability` is NaN where no AI is shown; elsewhere it pulls suspicion its way.
    """
    rng = np.random.default_rng(seed)

    def effect(column: str, sd: float) -> NDArray[np.float64]:
        codes, names = pd.factorize(schedule[column], sort=True)
        return rng.normal(0, sd, len(names))[codes]

    ai = schedule["ai_probability"].to_numpy(dtype=float)
    suspicion = (
        schedule["truth"].to_numpy(dtype=float) * (_SEPARATION + effect("reader", 0.25))
        + effect("reader", 0.2)
        + effect("case", 0.7)
        + rng.normal(0, 0.7, len(schedule))
        + _AI_PULL * np.nan_to_num(ai - 0.5)
    )
    pace = effect("reader", 0.25) + effect("case", 0.25) + rng.normal(0, 0.2, len(schedule))
    seconds = _MEDIAN_SECONDS * np.exp(pace) * np.where(np.isnan(ai), 1, _ASSISTED_TIME_RATIO)
    categories = np.array(FORCED_CHOICES)[np.searchsorted(_BIRADS_BORDERS, suspicion)]
    return pd.DataFrame({"birads": categories, "seconds": seconds}, index=schedule.index)


def simulate_responses(questionnaire: Questionnaire, people: int, seed: int) -> list[list[int]]:
    """Mostly favourable raw answers, with each person consistent within a scale."""
    rng = np.random.default_rng(seed)
    scales = [questionnaire.scales.index(item.scale) for item in questionnaire.items]
    opinion = rng.normal(1.5, 0.7, (people, len(questionnaire.scales)))[:, scales]
    answers = np.rint(NEUTRAL + questionnaire.signs * rng.normal(opinion, 0.7))
    return answers.clip(ANSWERS[0], ANSWERS[-1]).astype(int).tolist()
