"""Raw answers with what is known about each row, their scores, and which look careless."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from evaluation.errors import InputError
from evaluation.ueq.questionnaire import ANSWERS, NEUTRAL, Questionnaire, load_questionnaire

_WIDEST_CONSISTENT_RANGE = 3


@dataclass(frozen=True, eq=False)
class Responses:
    questionnaire: Questionnaire
    answers: pd.DataFrame
    """Raw: a row per response, a column per item, NaN where unanswered. The index names rows."""
    importance: pd.DataFrame
    """The same rows, with a column per scale."""
    people: pd.Series
    """Who gave each, for pairing; empty text where that is unknown."""

    @classmethod
    def of(
        cls,
        answers: ArrayLike,
        questionnaire: Questionnaire | None = None,
        *,
        importance: ArrayLike | None = None,
        people: list[str] | None = None,
        labels: list[str] | None = None,
    ) -> Self:
        """Rows with no answer are dropped."""
        questionnaire = questionnaire or load_questionnaire()
        given = _checked(answers, len(questionnaire.items), "answers")
        shape = len(given), len(questionnaire.scales)
        weights = np.full(shape, np.nan) if importance is None else importance
        index = pd.Index(labels or [str(number + 1) for number in range(len(given))], dtype=object)
        return cls(
            questionnaire,
            pd.DataFrame(given, index),
            pd.DataFrame(
                _checked(weights, shape[1], "importance ratings"), index, questionnaire.scales
            ),
            pd.Series(people or "", index, dtype=object),
        ).where(~np.isnan(given).all(axis=1))

    def __len__(self) -> int:
        return len(self.answers)

    def where(self, is_kept: ArrayLike) -> Self:
        kept = np.asarray(is_kept, dtype=bool)
        parts = self.answers.loc[kept], self.importance.loc[kept], self.people.loc[kept]
        return type(self)(self.questionnaire, *parts)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Each answer from −3, the least favourable, to +3."""
        return (self.answers - NEUTRAL) * self.questionnaire.signs

    @cached_property
    def scale_scores(self) -> pd.DataFrame:
        """Each person's mean of the items that they answered."""
        scales = self.questionnaire.scale_items.items()
        return pd.DataFrame({scale: self.scores[items].mean(axis=1) for scale, items in scales})

    @cached_property
    def flags(self) -> pd.DataFrame:
        """Each response's `inconsistent_scales`, `same_answers` and whether it is `suspicious`."""
        rule, places = self.questionnaire.suspicion, self.questionnaire.scale_items
        by_scale = [self.scores[places[scale]] for scale in self.questionnaire.scales]
        ranges = np.array([each.max(axis=1) - each.min(axis=1) for each in by_scale])
        inconsistent = (ranges > _WIDEST_CONSISTENT_RANGE).sum(axis=0)
        counted = rule.counted_answers if rule else ANSWERS
        same = np.max([(self.answers.to_numpy() == each).sum(axis=1) for each in counted], axis=0)
        flags = {"inconsistent_scales": inconsistent, "same_answers": same}
        suspicious = rule is not None and (
            (inconsistent >= rule.inconsistent_scales) | (same >= rule.same_answers)
        )
        return pd.DataFrame(flags | {"suspicious": suspicious}, self.answers.index)

    def unsuspicious(self) -> Self:
        return self.where(~self.flags["suspicious"])

    def data_sheet(self) -> pd.DataFrame:
        """Raw answers under the item numbers, as the official workbook's Data sheet holds them."""
        return self.answers.rename(columns=lambda at: str(at + 1)).astype("Int64")


def _checked(values: ArrayLike, width: int, what: str) -> NDArray[np.float64]:
    try:
        table = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"The {what} must be a table of numbers.") from None
    if not table.size:
        return table.reshape(0, width)
    if table.ndim != 2 or table.shape[1] != width:
        raise InputError(f"Each response needs {width} {what}.")
    if not np.isin(table[~np.isnan(table)], ANSWERS).all():
        raise InputError(f"The {what} must be whole numbers from 1 to 7.")
    return table


def simulate_responses(questionnaire: Questionnaire, people: int, seed: int) -> list[list[int]]:
    """Mostly favourable raw answers, with each person consistent within a scale."""
    rng = np.random.default_rng(seed)
    scales = [questionnaire.scales.index(item.scale) for item in questionnaire.items]
    opinion = rng.normal(1.5, 0.7, (people, len(questionnaire.scales)))[:, scales]
    answers = np.rint(NEUTRAL + questionnaire.signs * rng.normal(opinion, 0.7))
    return answers.clip(ANSWERS[0], ANSWERS[-1]).astype(int).tolist()
