"""Two groups' scale scores, by Welch's test or the paired t-test."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from evaluation.errors import InputError
from evaluation.estimates import Estimate, student_t
from evaluation.ueq.analysis import ALPHA, Summary, summarise
from evaluation.ueq.responses import Responses


@dataclass(frozen=True)
class ScaleComparison:
    a: Summary
    b: Summary
    difference: Estimate
    """a minus b."""


@dataclass(frozen=True)
class Comparison:
    names: tuple[str, str]
    is_paired: bool
    shared_people: int
    left_out: int
    """Responses that a paired test could not use, because their authors answered only once."""
    scales: dict[str, ScaleComparison]

    @property
    def method(self) -> str:
        text = "Welch’s two-sided t-test, which takes the groups to be different people."
        if self.is_paired:
            text = f"Two-sided paired t-test of the {self.shared_people} people who answered both."
        elif self.shared_people:
            text += f" Too few answered both to pair them: {self.shared_people}."
        if self.left_out:
            text += f" Responses with no partner, left out: {self.left_out}."
        return f"{text} The p-values are not adjusted for testing several scales."

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"method": self.method}


def compare(a: Responses, b: Responses, names: tuple[str, str] = ("A", "B")) -> Comparison:
    """Paired if at least half of the smaller group, and two people, are known to be in both."""
    if a.questionnaire != b.questionnaire:
        raise InputError("Only answers to the same questionnaire can be compared.")
    for name, group in zip(names, (a, b), strict=True):
        if len(twice := group.people[group.people.duplicated() & (group.people != "")]):
            raise InputError(f"“{twice.iloc[0]}” answered twice in “{name}”. Keep one response.")
    shared = sorted((set(a.people) & set(b.people)) - {""})
    is_paired = len(shared) >= max(2, min(len(a), len(b)) / 2)
    scores = [each.scale_scores.set_axis(pd.Index(each.people)) for each in (a, b)]
    scales = {}
    for scale in a.questionnaire.scale_items:
        first, second = (each[scale] for each in scores)
        if is_paired:
            both = (first[shared] - second[shared]).dropna().index
            first, second = first[both], second[both]
        if first.count() and second.count():
            one, other = summarise(first), summarise(second)
            difference = _paired(summarise(first - second)) if is_paired else _welch(one, other)
            scales[scale] = ScaleComparison(one, other, difference)
    left_out = len(a) + len(b) - 2 * len(shared) if is_paired else 0
    return Comparison(names, is_paired, len(shared), left_out, scales)


def _paired(differences: Summary) -> Estimate:
    if differences.variance is None:
        return Estimate(differences.mean, reason="It needs two pairs.")
    n = differences.n
    return student_t(differences.mean, differences.variance / n, n - 1, ALPHA)


def _welch(a: Summary, b: Summary) -> Estimate:
    if a.variance is None or b.variance is None:
        return Estimate(a.mean - b.mean, reason="It needs two people in each group.")
    first, second = a.variance / a.n, b.variance / b.n
    spread = first**2 / (a.n - 1) + second**2 / (b.n - 1)
    df = (first + second) ** 2 / spread if spread else a.n + b.n - 2
    return student_t(a.mean - b.mean, first + second, df, ALPHA)
