"""Which column of a file holds which item, and which way round."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from evaluation.tables import plain
from evaluation.ueq.questionnaire import Language, Questionnaire

WORDS, NUMBER, SCALE_CODE, POSITION = "word pair", "number", "scale code", "position"
_JOINERS = ("", "vs", "versus", "to", "or")
# “3”, “item 3”, “Q3”, “UEQ_03”, Qualtrics' “Q1_3” and LimeSurvey's “UEQ[SQ003]”.
_NUMBERED = re.compile(
    r"(?:(?:item|question|q|ueq(?:.?s)?)[\W_]*|(?:q|ueq)\d+_|\w+\[sq)?(\d{1,3})(?:\.0*|\])?"
)
_LEADING_NUMBER = re.compile(r"(?:item|q)?\s*(\d{1,2})\W")
_SCALE_CODE = re.compile(r"([a-z]{3,})(\d)")


@dataclass(frozen=True)
class Match:
    column: int
    basis: str
    is_flipped: bool = False
    """The file's answer 1 lies at the item's right word."""


Matches = dict[int, list[Match]]
"""By the item's place, from 0. An item with more than one is ambiguous."""


def match_items(headings: Sequence[str], questionnaire: Questionnaire) -> Matches:
    """By whichever way finds most. Words win a tie, since only they reveal a reordered form."""
    texts = [unicodedata.normalize("NFC", heading).casefold().strip() for heading in headings]
    letters = [_letters(text) for text in texts]
    worded = max((_by_words(letters, each) for each in questionnaire.languages.values()), key=len)
    count = len(questionnaire.items)
    ways = _mended(worded, texts, count), _by_number(texts, count), _by_scale(texts, questionnaire)
    return max(ways, key=len)


def numbered_beyond(headings: Sequence[str], matches: Matches, count: int) -> str:
    """A heading that carries on the items' numbering, as a form's other questions do."""
    if not all(each.basis == NUMBER for (each, *_) in matches.values()) or 0 not in matches:
        return ""
    style = _letters(headings[matches[0][0].column])
    texts = [heading.casefold().strip() for heading in headings]
    following = [headings[each.column] for each in _by_number(texts, count + 1).get(count, [])]
    return next((heading for heading in following if _letters(heading) == style), "")


def _letters(text: str) -> str:
    """Without accents, which the published lists and people's keyboards often lack."""
    return re.sub(r"\d", "", plain(unicodedata.normalize("NFKD", text)))


def _by_words(letters: Sequence[str], language: Language) -> Matches:
    pairs = [(_letters(left), _letters(right)) for left, right in language.pairs]
    found: Matches = {}
    for column, text in enumerate(letters):
        fitting = [
            (len(left + right), at, is_flipped)
            for at, (left, right) in enumerate(pairs)
            if left in text and right in text
            for is_flipped, words in ((False, (left, right)), (True, (right, left)))
            if any(joiner.join(words) in text for joiner in _JOINERS)
        ]
        if fitting:
            _, at, is_flipped = max(fitting, key=lambda each: each[0])
            found.setdefault(at, []).append(Match(column, WORDS, is_flipped))
    return found


def _mended(worded: Matches, texts: Sequence[str], count: int) -> Matches:
    """Place a mistyped pair by its number, if every other pair is in its official place and way."""
    numbered = _by_number(texts, count, leading=True)
    is_official = all(
        not match.is_flipped and numbered.get(at) == [Match(match.column, NUMBER)]
        for at, (match, *_) in worded.items()
    )
    return numbered | worded if worded and is_official else worded


def _by_number(texts: Sequence[str], count: int, *, leading: bool = False) -> Matches:
    found: Matches = {}
    for column, text in enumerate(texts):
        number = _LEADING_NUMBER.match(text) if leading else _NUMBERED.fullmatch(text)
        if number and 1 <= int(number[1]) <= count:
            found.setdefault(int(number[1]) - 1, []).append(Match(column, NUMBER))
    return found


def _by_scale(texts: Sequence[str], questionnaire: Questionnaire) -> Matches:
    """“EFF2” is the second of Efficiency's items, in the official order."""
    found: Matches = {}
    for column, text in enumerate(texts):
        if code := _SCALE_CODE.fullmatch(plain(text)):
            for scale, places in questionnaire.scale_items.items():
                if scale.startswith(code[1]) and 1 <= int(code[2]) <= len(places):
                    found.setdefault(places[int(code[2]) - 1], []).append(Match(column, SCALE_CODE))
    return found
