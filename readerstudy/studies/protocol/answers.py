from typing import Self

from pydantic import model_validator

from evaluation.birads import FORCED_CHOICES
from readerstudy.studies.protocol.section import Section, setting

LESION_KINDS = ("mass", "calcification", "distortion", "asymmetry")


class Question(Section, frozen=True, coerce_numbers_to_str=True):
    text: str = setting("Question", ..., min_length=1, max_length=80)
    kind: str = setting(
        "Answer",
        "choice",
        choices={"choice": "One of the options", "number": "0 to 100", "text": "Optional text"},
    )
    options: tuple[str, ...] = setting("Options", (), max_length=9)
    per_breast: bool = setting("Ask for each breast", False)

    @model_validator(mode="after")
    def _has_options(self) -> Self:
        if self.kind == "choice" and not 2 <= len(set(self.options)) == len(self.options):
            raise ValueError("a choice needs two to nine different options")
        if any(not 0 < len(option) <= 30 for option in self.options):
            raise ValueError("an option takes 1 to 30 characters")
        return self

    def __str__(self) -> str:
        return f"{self.text} ({', '.join(self.options) or self.in_words('kind')})"


class Answers(Section, frozen=True):
    rated: str = setting(
        "Readers rate",
        "case",
        "BI-RADS is always asked. An exam takes the rating of its higher breast.",
        {"case": "The case as a whole", "breast": "Each breast"},
    )
    birads_extras: tuple[str, ...] = setting(
        "Besides BI-RADS 1 to 5, offer",
        (),
        choices={"0": "0: incomplete, which counts as a recall", "6": "6: known malignancy"},
    )
    asks: tuple[str, ...] = setting(
        "Also ask for",
        (),
        choices={
            "probability": "Probability of malignancy, 0 to 100",
            "recall": "Recall: yes or no",
            "density": "Breast density, A to D",
            "confidence": "Confidence, 1 to 5",
            "marks": "Lesion marks, each with a type and a rating",
        },
    )
    questions: tuple[Question, ...] = setting("Your own questions", (), max_length=10)

    def all_questions(self) -> dict[str, Question]:
        """By the name that their answers are stored under."""
        per_breast = self.rated == "breast"
        low, high = (tuple({extra} & set(self.birads_extras)) for extra in "06")
        standard = {
            "birads": Question(
                text="BI-RADS", options=(*low, *FORCED_CHOICES, *high), per_breast=per_breast
            ),
            "probability": Question(text="Probability", kind="number", per_breast=per_breast),
            "recall": Question(text="Recall", options=("no", "yes"), per_breast=per_breast),
            "density": Question(text="Density", options=tuple("ABCD")),
            "confidence": Question(text="Confidence", options=tuple("12345")),
        }
        asked = {name: each for name, each in standard.items() if name in ("birads", *self.asks)}
        return asked | {f"question{n}": each for n, each in enumerate(self.questions, start=1)}
