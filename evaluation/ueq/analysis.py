"""Scale scores, reliability and benchmark categories, as the UEQ's own workbook defines them."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evaluation.errors import InputError, NotEstimableError
from evaluation.estimates import student_t
from evaluation.ueq.questionnaire import (
    ANSWERS,
    NEUTRAL,
    Benchmark,
    Questionnaire,
    load_questionnaire,
)

CATEGORIES = {
    "bad": "Bad",
    "below_average": "Below average",
    "above_average": "Above average",
    "good": "Good",
    "excellent": "Excellent",
}
_ALPHA = 0.05


@dataclass(frozen=True)
class ScaleResult:
    n: int
    mean: float
    sd: float | None
    ci_low: float | None
    """The workbook's normal interval, which is too narrow for a few people."""
    ci_high: float | None
    t_ci_low: float | None
    t_ci_high: float | None
    alpha: float | None
    benchmark: str

    @property
    def benchmark_label(self) -> str:
        return CATEGORIES[self.benchmark]


@dataclass(frozen=True)
class Analysis:
    respondents: int
    scales: dict[str, ScaleResult]
    """Only the scales that somebody answered."""
    benchmark: Benchmark

    def as_dict(self) -> dict[str, Any]:
        return {
            "respondents": self.respondents,
            "benchmark": self.benchmark.description,
            "scales": {name: asdict(scale) for name, scale in self.scales.items()},
        }

    def __str__(self) -> str:
        table = pd.DataFrame(map(asdict, self.scales.values()), index=list(self.scales))
        return (
            f"{self.respondents} respondents; benchmark of {self.benchmark.description}\n"
            + table.to_string(float_format="{:.3f}".format, na_rep="–")
        )


def analyze(responses: ArrayLike, questionnaire: Questionnaire | None = None) -> Analysis:
    """Analyse raw answers: a row per person, a column per item, NaN where unanswered."""
    questionnaire = questionnaire or load_questionnaire()
    answers = np.asarray(responses, dtype=float)
    if np.isnan(answers).all():
        raise NotEstimableError("Nobody has answered yet.")
    if answers.ndim != 2 or answers.shape[1] != len(questionnaire.items):
        raise InputError(f"Each response needs {len(questionnaire.items)} items.")
    if not np.isin(answers[~np.isnan(answers)], ANSWERS).all():
        raise InputError("Answers must be whole numbers from 1 to 7.")

    scores = pd.DataFrame((answers - NEUTRAL) * questionnaire.signs).dropna(how="all")
    benchmark = questionnaire.benchmarks[questionnaire.default_benchmark]
    scales = {}
    for scale in questionnaire.scales:
        items = scores.loc[:, [item.scale == scale for item in questionnaire.items]]
        if items.notna().any(axis=None):
            scales[scale] = _scale_result(items, benchmark.borders[scale])
    return Analysis(len(scores), scales, benchmark)


def _scale_result(items: pd.DataFrame, borders: tuple[float, ...]) -> ScaleResult:
    people = items.mean(axis=1).dropna()
    n, mean = len(people), float(people.mean())
    variance = float(people.to_numpy().var(ddof=1)) if n > 1 else 0.0
    normal = student_t(mean, variance / n, math.inf, _ALPHA)
    student = student_t(mean, variance / n, n - 1, _ALPHA)
    # A tie with a border takes the lower category, so rounding noise must not decide it.
    passed = sum(round(mean, 9) > border for border in borders)
    return ScaleResult(
        n=n,
        mean=mean,
        sd=math.sqrt(variance) if n > 1 else None,
        ci_low=normal.ci_low,
        ci_high=normal.ci_high,
        t_ci_low=student.ci_low,
        t_ci_high=student.ci_high,
        alpha=_standardised_alpha(items),
        benchmark=list(CATEGORIES)[passed],
    )


def _standardised_alpha(items: pd.DataFrame) -> float | None:
    """Cronbach's alpha from the mean correlation; undefined if an item is constant."""
    k = items.shape[1]
    correlation = float(items.corr().to_numpy()[np.triu_indices(k, 1)].mean())
    spread = 1 + (k - 1) * correlation
    return k * correlation / spread if spread > 1e-9 else None
