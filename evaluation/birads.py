"""BI-RADS assessment categories."""

import re
from collections.abc import Iterable, Mapping

SCORES = {
    "1": 1.0,
    "2": 2.0,
    "3": 3.0,
    "4": 4.0,
    "4A": 4.1,
    "4B": 4.2,
    "4C": 4.3,
    "5": 5.0,
    "6": 6.0,
}
"""Categories as ordered numbers that still read as BI-RADS. Category 0 has no rank."""

FORCED_CHOICES = ("1", "2", "3", "4A", "4B", "4C", "5")
CUTS = ("3", "4A", "4B", "4C", "5")
DEFAULT_CUT = "4B"
UNDECIDED = ("4", "0")

_ROMAN = {"I": "1", "II": "2", "III": "3", "IV": "4", "V": "5", "VI": "6"}
_SPELLING = re.compile(r"(?:BIRADS)?(?:CATEGORY)?([0-6]|VI|IV|V|I{1,3})(?:[.,]0+)?([ABC]?)")


def parse(text: str) -> str:
    """Return the category behind a spelling such as “4a”, “BI-RADS 4A”, “IV” or “4.0”."""
    if match := _SPELLING.fullmatch(re.sub(r"(?<=\D)[-_–]|[\s:]", "", text.upper())):
        category = _ROMAN.get(match[1], match[1]) + match[2]
        if category == "0" or category in SCORES:
            return category
    raise ValueError("is not a BI-RADS category")


def reaches(category: str, cut: str, choices: Mapping[str, bool] | None = None) -> bool | None:
    """Whether a category is at or above the cut.

    0, and a plain 4 that straddles the cut, are None unless `choices` decides them.
    """
    if category == "0" or (category == "4" and cut in ("4B", "4C")):
        return (choices or {}).get(category)
    return SCORES["4A" if category == "4" else category] >= SCORES[cut]


def highest(categories: Iterable[str]) -> str:
    """Incomplete (0) outranks benign, and a plain 4 outranks 4A, since either may be worse."""
    ranks = SCORES | {"0": 3.5, "4": 4.15}
    return max(filter(None, categories), key=ranks.__getitem__, default="")
