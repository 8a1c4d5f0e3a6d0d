from typing import Self

from pydantic import model_validator

from evaluation.ueq.questionnaire import EXTRAS, language_names, questionnaires
from readerstudy.studies.protocol.section import Section, setting


class Surveys(Section, frozen=True):
    questionnaire: str = setting(
        "Questionnaire",
        "ueq",
        choices={name: each.title for name, each in questionnaires().items()},
    )
    surveys_evaluators: bool = setting(
        "Offer it to evaluators", True, "From launch, by account or by single-use link."
    )
    surveys_readers: tuple[str, ...] = setting(
        "Offer it to readers",
        (),
        "Answers after each arm are compared. That works best when arms are not interleaved.",
        {"session": "After each session", "arm": "After each arm", "end": "At the end"},
    )
    survey_extras: tuple[str, ...] = setting("Also ask, optionally", (), choices=EXTRAS)
    survey_language: str = setting(
        "Language of the word pairs", "en", "Each person can choose another.", language_names()
    )
    survey_is_anonymous: bool = setting(
        "Anonymous",
        False,
        "Nothing stored links a response to a person. Results then wait until you close each "
        "survey, and the arms cannot be paired.",
    )

    @model_validator(mode="after")
    def _check_language(self) -> Self:
        if self.survey_language not in questionnaires()[self.questionnaire].languages:
            raise ValueError("the questionnaire is not offered in that language")
        return self
