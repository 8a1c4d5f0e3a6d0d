"""Wide tables: a column of ratings for each reader, each arm, or each reader and arm."""

import re

import numpy as np
import pandas as pd

from evaluation.errors import InputError
from evaluation.mrmc.files.cells import ONLY_ARM, Cells, no_column
from evaluation.tables import Columns, Table, plain, read_table

_READER = re.compile(
    r"(r|rdr|rad|reader|radiologist|rater|obs|observer)[\W_]*(\d+|\b\w)$|dr\b", re.I
)
_ALGORITHM = re.compile(r"(ai|cad|model|algorithm)(\b|_)", re.I)
_ARM = re.compile(
    r"(un|ai[\W_]?)?(aided|assisted)|(with|without|no)[\W_]*(ai|cad)?|ai|cad|pre|post|before|after"
    r"|(m|mod|modality|arm|trt|treatment|mode)[\W_]*(\d+|\b\w)",
    re.I,
)
_NO_RATING = re.compile(
    r"(patient|breast|lesion|tumou?r)?(age|density|side|laterality|size|type|id|no|number|index)"
    r"(years|mm)?|(exam|study)?date|year|site|vendor|stratum|session|order|notes?|comments?|x|"
)
_JOINT = re.compile(r"[\s_.:/|()\[\]–-]+")


def read_wide(
    data: bytes, columns: Columns, headings: list[str], cells: Cells
) -> tuple[Table, pd.DataFrame]:
    """The table, and its reads without their truth."""
    known = {plain(heading) for spellings in columns.values() for heading in spellings}
    others = [heading for heading in headings if plain(heading) not in known]
    rated = [heading for heading in others if not _NO_RATING.fullmatch(plain(heading))]
    if len(with_arm := [each for each in rated if _names_an_arm(each)]) > max(len(rated) / 2, 3):
        rated = with_arm
    if len(rated) < 2:
        raise InputError(f"{no_column('rating')}; or give each reader or arm a column.")
    keys = [f"column {at}" for at in range(len(rated))]
    table = read_table(data, {**columns, **{k: (h,) for k, h in zip(keys, rated, strict=True)}})
    given = [column for column in ("reader", "arm", "case") if column in table]
    meanings, understood = _meanings(rated, given)
    rows = cells.names(table, *given)
    reads = pd.concat(
        rows.assign(**{kind: cells.name(kind, name) for kind, name in meaning.items()})
        for meaning in meanings
    )
    ratings = cells.ratings(table, keys)
    _refuse_another_scale(ratings["rating"].to_numpy().reshape(len(rated), -1), rated)
    cells.notes.append(f"Read as ratings, a column for each {understood}: {', '.join(rated)}.")
    if skipped := [heading for heading in others if heading and heading not in rated]:
        cells.notes.append(f"Columns not read: {', '.join(skipped)}.")
    return table, reads.assign(**{name: ratings[name].to_numpy() for name in ratings.columns})


def _meanings(headings: list[str], given: list[str]) -> tuple[list[dict[str, str]], str]:
    """What each heading names, given the columns that name the rest."""
    if "reader" in given:
        _refuse_strangers(headings, [bool(_ARM.fullmatch(heading)) for heading in headings], "arm")
        return [{"arm": heading} for heading in headings], "arm"
    if "arm" in given:
        return [{"reader": reader} for reader in _readers(headings)], "reader"
    if halves := _halves(headings):
        return [{"reader": reader, "arm": arm} for reader, arm in halves], "reader and arm"
    if any(map(_names_an_arm, headings)):
        raise InputError(
            "The headings seem to name arms, but not all in one way. Head every column of ratings "
            "like “R1 assisted”, and remove the others."
        )
    return [{"reader": reader, "arm": ONLY_ARM} for reader in _readers(headings)], "reader"


def _names_an_arm(heading: str) -> bool:
    """Whether it is several words, one of which means an arm."""
    words = _JOINT.sub(" ", heading).split()
    # “AI score” is a reader, and “AI R1” is R1's arm.
    is_algorithm = _ALGORITHM.match(heading) and not _READER.match(" ".join(words[1:]))
    return len(words) > 1 and not is_algorithm and any(map(_ARM.fullmatch, words))


def _readers(headings: list[str]) -> list[str]:
    people = [heading for heading in headings if not _ALGORITHM.match(heading)]
    _refuse_strangers(people, [bool(_READER.match(heading)) for heading in people], "reader")
    return headings


def _refuse_strangers(headings: list[str], recognised: list[bool], kind: str) -> None:
    if sum(recognised) > 1 and not all(recognised):
        raise InputError(
            f"“{headings[recognised.index(False)]}” is not headed like the other {kind}s. "
            f"Remove that column, or use a table with a column named “{kind}”."
        )


def _halves(headings: list[str]) -> list[tuple[str, str]] | None:
    """Each heading as a reader and an arm, if one cut makes both halves recur."""
    words = [_JOINT.sub(" ", heading).split() for heading in headings]
    ambiguous = False
    for cut in (sign * at for at in range(1, min(map(len, words))) for sign in (1, -1)):
        sides = [" ".join(w[:cut]) for w in words], [" ".join(w[cut:]) for w in words]
        counts = [len(set(map(str.casefold, side))) for side in sides]
        if min(counts) < 2 or counts[0] * counts[1] > 1.5 * len(headings):
            continue
        ambiguous = True
        for readers, arms in (sides, sides[::-1]):
            if all(map(_READER.match, readers)) or all(map(_ARM.fullmatch, arms)):
                return list(zip(readers, arms, strict=True))
    if ambiguous:
        raise InputError(
            f"In “{headings[0]}”, it is unclear which part is the reader. Name readers like “R1”."
        )
    return None


def _refuse_another_scale(ratings: np.ndarray, headings: list[str]) -> None:
    """A column far outside the others' range is an age or an identifier, and not a reader."""
    frame = pd.DataFrame(ratings.T)
    highest, middle = frame.max(), frame.median()
    for at, heading in enumerate(headings):
        if middle[at] > 3 * abs(highest.drop(at).max()) and not _ALGORITHM.match(heading):
            raise InputError(f"“{heading}” is not on the scale of the other ratings. Remove it.")
