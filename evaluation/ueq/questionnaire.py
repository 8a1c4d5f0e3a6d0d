"""Questionnaire definitions, kept as data in `fixtures/questionnaires/`."""

from functools import cache

from pydantic import BaseModel

from evaluation.resources import read_fixture

ANSWERS = range(1, 8)
"""From the left word to the right word."""
NEUTRAL = 4


class Item(BaseModel, frozen=True):
    left: str
    right: str
    scale: str
    reversed: bool = False


class Benchmark(BaseModel, frozen=True):
    description: str
    borders: dict[str, tuple[float, float, float, float]]


class Questionnaire(BaseModel, frozen=True):
    title: str
    scales: list[str]
    items: list[Item]
    benchmarks: dict[str, Benchmark]
    default_benchmark: str

    @property
    def signs(self) -> list[int]:
        """For each item, what turns an answer's distance from neutral into its score."""
        return [-1 if item.reversed else 1 for item in self.items]


@cache
def load_questionnaire(name: str = "ueq") -> Questionnaire:
    return Questionnaire(**read_fixture(f"questionnaires/{name}"))
