"""Response files: the official workbooks, exports of web forms, and plain sheets."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evaluation.errors import InputError
from evaluation.tables import Table, plain, read_headings, read_table, sheet_names
from evaluation.ueq.headings import (
    POSITION,
    SCALE_CODE,
    WORDS,
    Match,
    Matches,
    match_items,
    numbered_beyond,
)
from evaluation.ueq.questionnaire import (
    ANSWERS,
    NEUTRAL,
    Questionnaire,
    load_questionnaire,
    questionnaires,
)
from evaluation.ueq.responses import Responses

POLARITIES = {
    "official": "As on the official form",
    "negative_left": "1 is always the unfavourable word",
}
MAX_GROUPS = 20
_GROUP_HEADINGS = ("group", "product", "produkt", "condition", "method", "system", "version", "arm")
_ANSWER_CODE = re.compile(r"A(?:O0)?([1-7])", re.IGNORECASE)
_QUALTRICS_MARK = '{"ImportId"'
_FEWEST_TO_CORRELATE = 8
_CONTRARY_CORRELATION = -0.15


@dataclass(frozen=True)
class Layout:
    """What a file's headings cannot tell. Whatever is left empty is worked out."""

    questionnaire: str = ""
    sheet: str = ""
    polarity: str = ""
    first_item: str = ""
    """The heading of item 1, if the others follow it in order under unknown headings."""
    by: str = ""
    person: str = ""
    """Never guessed: two groups of different people are often both numbered from 1."""


@dataclass(frozen=True)
class ItemColumn:
    item: int
    heading: str
    basis: str
    is_flipped: bool
    at_1: str
    """The word that the file's answer 1 was taken to mean."""
    at_7: str

    def __str__(self) -> str:
        sides = f"1 is {self.at_1}, 7 is {self.at_7}"
        return f"Item {self.item}: column “{self.heading}”, by {self.basis}; {sides}"


@dataclass(frozen=True)
class ResponseFile:
    responses: Responses
    groups: list[str]
    """Each response's; empty text where it has none."""
    mapping: list[ItemColumn]
    notes: list[str]


def read_responses(data: bytes, layout: Layout | None = None) -> ResponseFile:
    layout = layout or Layout()
    if layout.polarity not in ("", *POLARITIES):
        raise InputError(f"The polarity must be one of: {', '.join(POLARITIES)}.")
    sheets = {plain(name): name for name in ([] if layout.sheet else sheet_names(data))}
    if {"data1", "data2"} <= set(sheets):
        names = sheets["data1"], sheets["data2"]
        return join({name: _read_sheet(data, replace(layout, sheet=name)) for name in names})
    # The workbook's other sheets repeat its headings, over scores that users overwrite.
    return _read_sheet(data, replace(layout, sheet=sheets.get("data", layout.sheet)))


def join(files: dict[str, ResponseFile]) -> ResponseFile:
    """One file, in which each of these is a group."""
    parts = [file.responses for file in files.values()]
    if any(part.questionnaire != parts[0].questionnaire for part in parts):
        raise InputError("Only answers to the same questionnaire can be compared.")
    if any(len(set(file.groups)) > 1 for file in files.values()):
        raise InputError("A file that already holds groups cannot be one side of a comparison.")
    rows = [(name, row) for name, file in files.items() for row in file.responses.answers.index]
    responses = Responses.of(
        np.vstack([part.answers for part in parts]),
        parts[0].questionnaire,
        importance=np.vstack([part.importance for part in parts]),
        people=[person for part in parts for person in part.people],
        labels=[f"{name}, {row.lower()}" for name, row in rows],
    )
    mapping = dict.fromkeys(column for file in files.values() for column in file.mapping)
    notes = dict.fromkeys(note for file in files.values() for note in file.notes)
    return ResponseFile(responses, [name for name, _ in rows], list(mapping), list(notes))


def _read_sheet(data: bytes, layout: Layout) -> ResponseFile:
    headings, questionnaire, matches = _find_items(data, layout)
    items = {f"item {at + 1}": headings[found[0].column] for at, found in matches.items()}
    others = _other_columns(headings, questionnaire, layout)
    columns = {name: [heading] for name, heading in (items | others).items()}
    table = read_table(data, columns, required=columns, sheet=layout.sheet)
    marks = np.flatnonzero(table.cells.iloc[:2, 0].str.startswith(_QUALTRICS_MARK))
    if len(marks):
        # Under its codes, Qualtrics has a row of the questions' words and a row of these marks.
        texts = {heading: table.cells[name].iloc[0] for name, heading in items.items()}
        worded = match_items([texts.get(heading, "") for heading in headings], questionnaire)
        matches = worded if len(worded) == len(matches) else matches
        table = table.where(np.arange(len(table.rows)) > marks[0])

    mapping = [*_mapping(headings, questionnaire, matches, layout.polarity)]
    names = {heading: name for name, heading in items.items()}
    answers = np.full((len(table.rows), len(questionnaire.items)), np.nan)
    for column in mapping:
        given = _answers(table, names[column.heading])
        answers[:, column.item - 1] = 2 * NEUTRAL - given if column.is_flipped else given
    if not (answered := ~np.isnan(answers).all(axis=1)).any():
        raise InputError("The table has a header but no answers.")
    table = table.where(answered)
    responses = Responses.of(
        answers[answered],
        questionnaire,
        importance=np.column_stack([_answers(table, scale) for scale in questionnaire.scales]),
        people=_texts(table, "person"),
        labels=[f"Row {row}" for row in table.rows],
    )
    groups = _texts(table, "group")
    if len(set(groups)) > MAX_GROUPS:
        if layout.by:
            raise InputError(f"“{layout.by}” has more than {MAX_GROUPS} groups.")
        groups = [""] * len(groups)
    return ResponseFile(responses, groups, mapping, [*_notes(responses, mapping)])


def _find_items(data: bytes, layout: Layout) -> tuple[list[str], Questionnaire, Matches]:
    # The shortest comes first, so that it takes a file that fits it and a longer one equally.
    known = sorted(questionnaires().values(), key=lambda each: len(each.items))
    wanted = load_questionnaire(layout.questionnaire) if layout.questionnaire else None
    if layout.first_item:
        headings = read_headings(data, {"first": [layout.first_item]}, sheet=layout.sheet)
        first, questionnaire = _column(headings, layout.first_item), wanted or load_questionnaire()
        places = range(min(len(questionnaire.items), len(headings) - first))
        matches = {at: [Match(first + at, POSITION)] for at in places}
    else:
        # A row of answers passes for the numbers 1 to 7, so those alone do not mark the header.
        usual = {str(n): [f"{n}", f"item {n}"] for n in range(8, len(known[-1].items) + 1)}
        rows = [read_headings(data, columns, sheet=layout.sheet) for columns in (usual, {})]
        headings, questionnaire, matches = max(
            ((row, each, match_items(row, each)) for row in rows for each in known),
            key=lambda found: (len(found[2]), found[1] == wanted),
        )
    _check_matches(headings, questionnaire, matches)
    if beyond := numbered_beyond(headings, matches, len(questionnaire.items)):
        raise InputError(
            f"The columns are numbered on to “{beyond}”, past the {questionnaire.abbreviation}’s "
            f"{len(questionnaire.items)} items. Name the column of item 1."
        )
    if wanted not in (None, questionnaire):
        raise InputError(f"The file holds the {questionnaire.abbreviation}, not the one expected.")
    return headings, questionnaire, dict(sorted(matches.items()))


def _check_matches(headings: Sequence[str], questionnaire: Questionnaire, matches: Matches) -> None:
    if not matches or {*map(plain, headings)} <= {"", *map(str, ANSWERS)}:
        raise InputError(
            "No row heads the questionnaire’s items. Head each column with its item’s number or "
            "word pair, or name the column of item 1."
        )
    for at, (first, *more) in matches.items():
        if more:
            both = f"“{headings[first.column]}” and “{headings[more[0].column]}”"
            raise InputError(f"The columns {both} both look like item {at + 1}. Keep one.")
    # A form may drop a whole scale, but no single item.
    for places in questionnaire.scale_items.values():
        if (missing := [at for at in places if at not in matches]) and missing != places:
            raise InputError(
                f"The table has no column for item {missing[0] + 1} of the "
                f"{questionnaire.abbreviation} ({questionnaire.items[missing[0]]}). "
                "Head it like the others, or name the column of item 1."
            )


def _column(headings: Sequence[str], wanted: str) -> int:
    if plain(wanted) not in (keys := [plain(heading) for heading in headings]):
        raise InputError(f"The table has no column “{wanted}”.")
    return keys.index(plain(wanted))


def _other_columns(
    headings: Sequence[str], questionnaire: Questionnaire, layout: Layout
) -> dict[str, str]:
    """Only these are read, so that names and addresses in an export go no further."""
    by_key = {plain(heading): heading for heading in headings}
    usual: dict[str, Sequence[str]] = {"group": _GROUP_HEADINGS}
    usual |= {name: (f"importance{name}", f"{name}importance") for name in questionnaire.importance}
    found = {
        name: by_key[key] for name, keys in usual.items() for key in keys[::-1] if key in by_key
    }
    named = {"group": layout.by, "person": layout.person}
    return found | {name: headings[_column(headings, text)] for name, text in named.items() if text}


def _mapping(
    headings: Sequence[str], questionnaire: Questionnaire, matches: Matches, polarity: str
) -> Iterator[ItemColumn]:
    for at, (match,) in matches.items():
        item = questionnaire.items[at]
        if match.basis == SCALE_CODE and item.reversed and not polarity:
            raise InputError(
                f"Headings such as “{headings[match.column]}” do not show which word was on the "
                f"left. Give the polarity: {' or '.join(POLARITIES)}."
            )
        stated = item.reversed and polarity == "negative_left"
        is_flipped = match.is_flipped if match.basis == WORDS and not polarity else stated
        words = (item.right, item.left) if is_flipped else (item.left, item.right)
        yield ItemColumn(at + 1, headings[match.column], match.basis, is_flipped, *words)


def _answers(table: Table, column: str) -> pd.Series:
    problem = "is not an answer from 1 to 7"

    def from_code(text: str) -> float:
        if code := _ANSWER_CODE.fullmatch(text):
            return float(code[1])
        raise ValueError(problem)

    values = table.numbers(column, from_code)
    wrong = values.notna() & ~values.isin(ANSWERS)
    if wrong.any() and values.between(-3, 3).sum() == values.count():
        problem += ". These look like scores from −3 to +3, and the raw answers are needed"
    table.refuse(wrong, column, problem)
    return values


def _texts(table: Table, column: str) -> list[str]:
    """Spellings that differ only in case or spacing take the first one's."""
    first: dict[str, str] = {}
    cells = table.cells[column] if column in table else [""] * len(table.rows)
    return [first.setdefault(" ".join(text.casefold().split()), text) for text in cells]


def _notes(responses: Responses, mapping: Sequence[ItemColumn]) -> Iterator[str]:
    if flipped := [str(column.item) for column in mapping if column.is_flipped]:
        yield f"Turned round to the official polarity: items {', '.join(flipped)}."
    if empty := [str(at + 1) for at in np.flatnonzero(responses.answers.count() == 0)]:
        yield f"Nobody answered items {', '.join(empty)}."
    items = responses.questionnaire.items
    correlations = responses.scores.corr(min_periods=_FEWEST_TO_CORRELATE).to_numpy()
    opposed = [[a.scale == b.scale and a.reversed > b.reversed for b in items] for a in items]
    if pd.Series(correlations[np.array(opposed)]).mean() < _CONTRARY_CORRELATION:
        yield (
            "Check the polarity: items with the favourable word on the left run against the rest "
            "of their scales, as they do when a form put its words on other sides."
        )
