"""Questionnaire definitions, kept as data in `fixtures/questionnaires/`."""

from functools import cache
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, model_validator

from evaluation.errors import InputError
from evaluation.resources import RESOURCES, read_fixture

ANSWERS = range(1, 8)
"""From the left word to the right word."""
NEUTRAL = 4
OVERALL = "overall"
ENGLISH = "en"
EXTRAS = {
    "background": "Profession and years of experience",
    "importance": "How important each scale is, for the KPI (full UEQ only)",
    "comment": "A comment",
}
"""What a survey may ask after the items."""


class _Definition(BaseModel, frozen=True, extra="forbid"):
    pass


class Item(_Definition, frozen=True):
    left: str
    right: str
    scale: str
    reversed: bool = False
    pair: int | None = None
    """Its number in the wording's lists, if that is not its own."""
    swapped: bool = False

    def __str__(self) -> str:
        return f"{self.left} / {self.right}"


class Benchmark(_Definition, frozen=True):
    description: str
    borders: dict[str, tuple[float, float, float, float]]


class Suspicion(_Definition, frozen=True):
    """Reaching either count flags a response."""

    inconsistent_scales: int
    same_answers: int
    counted_answers: tuple[int, ...] = tuple(ANSWERS)


class Language(_Definition, frozen=True):
    name: str
    direction: Literal["ltr", "rtl"] = "ltr"
    pairs: list[tuple[str, str]]


class Questionnaire(_Definition, frozen=True):
    name: str
    title: str
    abbreviation: str
    scales: list[str]
    items: list[Item]
    has_overall: bool = False
    qualities: dict[str, list[str]] = {}
    importance: dict[str, str] = {}
    suspicion: Suspicion | None = None
    wording: str = ""
    benchmarks: dict[str, Benchmark] = {}
    default_benchmark: str = ""

    @model_validator(mode="after")
    def _check_scales(self) -> Self:
        if {item.scale for item in self.items} != set(self.scales):
            raise ValueError("every item needs one of the scales, and every scale an item")
        if self.importance and list(self.importance) != self.scales:
            raise ValueError("importance must list the scales, in their order")
        if any(set(each.borders) != set(self.scale_items) for each in self.benchmarks.values()):
            raise ValueError("a benchmark needs borders for every scale")
        return self

    @property
    def scale_items(self) -> dict[str, list[int]]:
        """Each scale's places among the items, counted from 0."""
        places = {
            scale: [at for at, item in enumerate(self.items) if item.scale == scale]
            for scale in self.scales
        }
        return places | ({OVERALL: list(range(len(self.items)))} if self.has_overall else {})

    @property
    def signs(self) -> NDArray[np.int_]:
        """For each item, what turns an answer's distance from neutral into its score."""
        return np.array([-1 if item.reversed else 1 for item in self.items])

    @property
    def languages(self) -> dict[str, Language]:
        """By ISO 639-1 code, each with this questionnaire's pairs in its order and polarity."""
        return _languages(self.name)

    def edition(self, name: str = "") -> str:
        """The name of a benchmark, checked; by default the questionnaire's own."""
        if name and name not in self.benchmarks:
            known = ", ".join(self.benchmarks) or "none"
            raise InputError(f"The {self.abbreviation} has no benchmark “{name}”. It has: {known}.")
        return name or self.default_benchmark


@cache
def questionnaires() -> dict[str, Questionnaire]:
    names = sorted(path.stem for path in (RESOURCES / "fixtures/questionnaires").glob("*.toml"))
    return {
        name: Questionnaire(name=name, **read_fixture(f"questionnaires/{name}")) for name in names
    }


def load_questionnaire(name: str = "ueq") -> Questionnaire:
    if name not in questionnaires():
        raise InputError(f"“{name}” is not one of: {', '.join(questionnaires())}.")
    return questionnaires()[name]


def language_names() -> dict[str, str]:
    """Of every language that some questionnaire has."""
    offered = (each.languages for each in questionnaires().values())
    return {code: language.name for own in offered for code, language in own.items()}


@cache
def _languages(name: str) -> dict[str, Language]:
    items, wording = questionnaires()[name].items, questionnaires()[name].wording
    found = {ENGLISH: Language(name="English", pairs=[(each.left, each.right) for each in items])}
    for code, given in (
        read_fixture(f"questionnaires/wordings/{wording}") if wording else {}
    ).items():
        pairs = [
            given["pairs"][(item.pair or number) - 1][:: -1 if item.swapped else 1]
            for number, item in enumerate(items, start=1)
        ]
        found[code] = Language(**given | {"pairs": pairs})
    return found
