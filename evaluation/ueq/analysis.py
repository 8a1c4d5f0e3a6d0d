"""Item and scale statistics, the benchmark and the KPI, as the UEQ's own workbook defines them."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evaluation.errors import NotEstimableError
from evaluation.estimates import student_t
from evaluation.ueq.planning import HALF_WIDTHS, ROUNDED_QUANTILES, sample_size
from evaluation.ueq.questionnaire import ANSWERS, NEUTRAL, OVERALL, Benchmark, Questionnaire
from evaluation.ueq.reliability import reliability
from evaluation.ueq.responses import Responses

CATEGORIES = {
    "bad": "Bad",
    "below_average": "Below average",
    "above_average": "Above average",
    "good": "Good",
    "excellent": "Excellent",
}
MEANINGS = {
    "bad": "Among the worst 25% of products",
    "below_average": "Better than 25% of products, worse than 50%",
    "above_average": "Better than 50% of products, worse than 25%",
    "good": "Better than 75% of products, worse than 10%",
    "excellent": "Among the best 10% of products",
}
SCORES = [answer - NEUTRAL for answer in ANSWERS]
NEUTRAL_WITHIN = 0.8
ALPHA = 0.05
_AGREEMENT_BORDERS = (0.83, 1.01)


@dataclass(frozen=True)
class Summary:
    """One person has no SD, and people who all agree have no interval."""

    n: int
    mean: float
    variance: float | None
    sd: float | None
    ci_low: float | None
    """The workbook's normal interval, which is too narrow for a few people."""
    ci_high: float | None
    t_ci_low: float | None
    t_ci_high: float | None


@dataclass(frozen=True)
class ItemResult(Summary):
    counts: list[int]
    """Of each score from −3 to +3."""


@dataclass(frozen=True)
class ScaleResult(Summary):
    evaluation: str
    agreement: str | None
    benchmark: str | None
    by_edition: dict[str, str]
    mean_item_correlation: float | None = None
    alpha: float | None = None
    alpha_ci_low: float | None = None
    alpha_ci_high: float | None = None
    lambda1: float | None = None
    lambda2: float | None = None


@dataclass(frozen=True)
class Analysis:
    """Holds only the scales, items and qualities that somebody answered."""

    questionnaire: Questionnaire
    respondents: int
    edition: str
    scales: dict[str, ScaleResult]
    items: dict[int, ItemResult]
    """By item number."""
    qualities: dict[str, float]
    kpi: Summary | None

    @property
    def benchmark(self) -> Benchmark | None:
        return self.questionnaire.benchmarks.get(self.edition)

    def sample_sizes(self) -> list[dict[str, Any]]:
        """The people needed for each precision, if they vary as much as these did."""
        return [
            {"half_width": half_width, "confidence": confidence}
            | {
                name: sample_size(scale.sd, half_width, confidence) if scale.sd else None
                for name, scale in self.scales.items()
            }
            for half_width in HALF_WIDTHS
            for confidence in ROUNDED_QUANTILES
        ]

    def as_dict(self) -> dict[str, Any]:
        return {
            "questionnaire": self.questionnaire.name,
            "respondents": self.respondents,
            "benchmark_edition": self.edition or None,
            "scales": {
                name: asdict(scale) | {"benchmark_meaning": MEANINGS.get(scale.benchmark or "")}
                for name, scale in self.scales.items()
            },
            "qualities": self.qualities,
            "kpi": self.kpi and asdict(self.kpi),
            "items": [{"item": number, **asdict(item)} for number, item in self.items.items()],
            "sample_sizes": self.sample_sizes(),
        }


def analyze(responses: Responses | ArrayLike, *, benchmark: str = "") -> Analysis:
    """A bare table is taken as raw answers to the full UEQ, with NaN where unanswered."""
    if not isinstance(responses, Responses):
        responses = Responses.of(responses)
    if not len(responses):
        raise NotEstimableError("Nobody has answered yet.")
    questionnaire = responses.questionnaire
    edition, answered = questionnaire.edition(benchmark), responses.scores.count()
    scales = {
        name: _scale_result(responses, name, edition)
        for name, places in questionnaire.scale_items.items()
        if answered[places].any()
    }
    items = {at + 1: _item_result(responses.scores[at]) for at in answered.index[answered > 0]}
    qualities = {
        quality: float(np.mean([scales[name].mean for name in parts]))
        for quality, parts in questionnaire.qualities.items()
        if set(parts) <= set(scales)
    }
    return Analysis(
        questionnaire, len(responses), edition, scales, items, qualities, _kpi(responses)
    )


def summarise(scores: pd.Series) -> Summary:
    values = scores.dropna().to_numpy()
    n, mean = len(values), float(values.mean())
    # Equal thirds would otherwise leave a variance of 1e-32.
    variance = float(values.var(ddof=1)) if np.ptp(values) else 0.0
    normal, student = (student_t(mean, variance / n, df, ALPHA) for df in (math.inf, n - 1))
    intervals = normal.ci_low, normal.ci_high, student.ci_low, student.ci_high
    if n == 1:
        return Summary(n, mean, None, None, *intervals)
    return Summary(n, mean, variance, math.sqrt(variance), *intervals)


def _item_result(scores: pd.Series) -> ItemResult:
    counts = [int((scores.to_numpy() == score).sum()) for score in SCORES]
    return ItemResult(**vars(summarise(scores)), counts=counts)


def _scale_result(responses: Responses, name: str, edition: str) -> ScaleResult:
    questionnaire, summary = responses.questionnaire, summarise(responses.scale_scores[name])
    # A tie with a border takes the lower category, so rounding noise must not decide it.
    mean = round(summary.mean, 9)
    by_edition = {
        each: list(CATEGORIES)[sum(mean > border for border in benchmark.borders[name])]
        for each, benchmark in questionnaire.benchmarks.items()
    }
    sign = "positive" if mean > 0 else "negative"
    items = responses.scores[questionnaire.scale_items[name]]
    return ScaleResult(
        **vars(summary),
        evaluation=sign if abs(mean) > NEUTRAL_WITHIN else "neutral",
        agreement=None if summary.sd is None else _agreement(summary.sd),
        benchmark=by_edition.get(edition),
        by_edition=by_edition,
        **({} if name == OVERALL else reliability(items)),
    )


def _agreement(sd: float) -> str:
    high, low = _AGREEMENT_BORDERS
    return "high" if sd < high else "low" if sd > low else "medium"


def _kpi(responses: Responses) -> Summary | None:
    """Each person's scale scores, weighted by importance. A skipped rating counts as the least."""
    rated = responses.where(responses.importance.notna().any(axis=1))
    if not len(rated):
        return None
    scores = rated.scale_scores[rated.questionnaire.scales]
    weights = rated.importance.fillna(ANSWERS[0]).where(scores.notna())
    return summarise((scores * weights).sum(axis=1) / weights.sum(axis=1))
