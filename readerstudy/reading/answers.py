"""What a case asks of its reader, and checking what they send."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from evaluation.errors import InputError
from readerstudy.studies.protocol import Protocol, Question
from readerstudy.studies.protocol.answers import LESION_KINDS
from readerstudy.studies.protocol.files import explain

MAX_MARKS = 20
MAX_TEXT_LENGTH = 500
PLAUSIBLE_PROBABILITIES = {
    **dict.fromkeys(("1", "2", "3"), (0, 10)),
    "4A": (0, 50),
    "4B": (3, 94),
    "4C": (11, 100),
    **dict.fromkeys(("5", "6"), (51, 100)),
}
"""Each category's band in the BI-RADS atlas with the band on either side. Beyond, readers are
asked whether they mean it."""


@dataclass(frozen=True)
class AnswerField:
    topic: str
    side: str
    """Empty when it is asked of the case."""
    question: Question

    @property
    def label(self) -> str:
        return f"{self.question.text} {self.side}".strip()


def answer_fields(protocol: Protocol) -> dict[str, AnswerField]:
    """By the name that each is stored under, such as `birads` or `birads_R`, in asking order."""
    questions = protocol.all_questions()
    sided = [
        name for name, each in questions.items() if each.per_breast and protocol.unit == "exam"
    ]
    return {
        f"{name}_{side}": AnswerField(name, side, questions[name])
        for side in "RL"
        for name in sided
    } | {name: AnswerField(name, "", each) for name, each in questions.items() if name not in sided}


class _Point(BaseModel, extra="forbid", strict=True):
    place: int
    x: float = Field(ge=0, le=1)
    y: float = Field(ge=0, le=1)


class _Mark(BaseModel, extra="forbid", strict=True):
    """One finding, pointed at in one or more views of a breast."""

    kind: str = Field(pattern=f"^({'|'.join(LESION_KINDS)})$")
    rating: int = Field(ge=0, le=100)
    points: list[_Point] = Field(min_length=1, max_length=10)


_MARKS = TypeAdapter(list[_Mark])


def checked_answer(
    protocol: Protocol, given: Mapping[str, Any], sides: Sequence[str]
) -> dict[str, Any]:
    """`sides` has the side of each image that can be marked, by its place."""
    fields = answer_fields(protocol)
    asked = {*fields, *({"marks"} & set(protocol.asks))}
    if unasked := set(given) - asked:
        raise InputError(f"This study does not ask for: {', '.join(sorted(unasked))}.")
    values: dict[str, Any] = {
        name: _checked(field, given.get(name)) for name, field in fields.items()
    }
    if "marks" in asked:
        values["marks"] = _checked_marks(given.get("marks", []), sides)
    return values


def _checked(field: AnswerField, value: Any) -> str | int:
    options = field.question.options
    match field.question.kind:
        case "choice" if value not in options:
            raise InputError(f"{field.label} must be one of {', '.join(options)}.")
        case "number" if type(value) is not int or not 0 <= value <= 100:
            raise InputError(f"{field.label} must be a whole number from 0 to 100.")
        case "text":
            text = "" if value is None else value
            if not isinstance(text, str) or len(text) > MAX_TEXT_LENGTH:
                raise InputError(f"{field.label} takes at most {MAX_TEXT_LENGTH} characters.")
            # PostgreSQL can store neither a null character nor half a surrogate pair.
            return text.replace("\0", "").encode(errors="replace").decode().strip()
    return value


def _checked_marks(given: Any, sides: Sequence[str]) -> list[dict[str, Any]]:
    try:
        marks = _MARKS.validate_python(given)
    except ValidationError as error:
        raise InputError(f"Mark {explain(error)}") from None
    if len(marks) > MAX_MARKS:
        raise InputError(f"A case takes at most {MAX_MARKS} marks.")
    checked = []
    for mark in marks:
        places = {point.place for point in mark.points}
        if len(places) < len(mark.points) or not places <= set(range(len(sides))):
            raise InputError("A mark has at most one point on each of the current exam’s images.")
        side, *others = {sides[place] for place in places}
        if others:
            raise InputError("A mark cannot lie in both breasts.")
        checked.append(mark.model_dump() | {"side": side})
    return checked
