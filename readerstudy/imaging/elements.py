"""A DICOM element's value, whether it is absent, empty, single or multiple."""

from typing import Any

from pydicom import Dataset
from pydicom.multival import MultiValue


def values(dataset: Dataset, keyword: str) -> list[Any]:
    value = dataset.get(keyword)
    if value is None or value == "":
        return []
    return list(value) if isinstance(value, MultiValue | list) else [value]


def text(dataset: Dataset, *keywords: str) -> str:
    joined = "\\".join(str(value) for keyword in keywords for value in values(dataset, keyword))
    return joined.strip()


def number(dataset: Dataset, keyword: str) -> float | None:
    return next(map(float, values(dataset, keyword)), None)


def items(dataset: Dataset, keyword: str) -> list[Dataset]:
    return list(dataset.get(keyword) or [])
