from typing import Any

from django import forms

from evaluation.ueq import ANSWERS
from evaluation.ueq.questionnaire import Language
from readerstudy.surveys.models import BACKGROUND, MAX_COMMENT, Survey


def _rating(**options: Any) -> forms.Field:
    choices = [(answer, answer) for answer in ANSWERS]
    return forms.TypedChoiceField(choices=choices, coerce=int, widget=forms.RadioSelect, **options)


class CommentField(forms.CharField):
    def to_python(self, value: Any) -> str:
        # Browsers count a line break as one character, and send two.
        return (super().to_python(value) or "").replace("\r\n", "\n")


class ResponseForm(forms.Form):
    def __init__(self, data: Any, survey: Survey) -> None:
        super().__init__(data)
        self._survey, questionnaire = survey, survey.questionnaire
        self._items = [f"item{at + 1}" for at in range(len(questionnaire.items))]
        self._scales = questionnaire.importance if "importance" in survey.extras else {}
        self._background = BACKGROUND if "background" in survey.extras else {}
        languages = {code: each.name for code, each in questionnaire.languages.items()}
        self.fields["language"] = forms.ChoiceField(
            label="Language of the words",
            choices=languages,
            initial=survey.language,
            required=False,
        )
        self.fields |= {name: _rating() for name in self._items}
        for scale, statement in self._scales.items():
            self.fields[f"importance_{scale}"] = _rating(label=statement, required=False)
        for name, (label, options) in self._background.items():
            choices = [("", "Prefer not to say"), *zip(options, options, strict=True)]
            self.fields[name] = forms.ChoiceField(label=label, choices=choices, required=False)
        if "comment" in survey.extras:
            area = forms.Textarea({"rows": 4, "dir": "auto"})
            self.fields["comment"] = CommentField(
                max_length=MAX_COMMENT, required=False, widget=area
            )

    @property
    def language_code(self) -> str:
        chosen = self["language"].value()
        return chosen if chosen in self._survey.questionnaire.languages else self._survey.language

    @property
    def wording(self) -> Language:
        return self._survey.questionnaire.languages[self.language_code]

    def pairs(self) -> list[tuple[tuple[str, str], forms.BoundField]]:
        return list(zip(self.wording.pairs, (self[name] for name in self._items), strict=True))

    def ratings(self) -> list[forms.BoundField]:
        return [self[f"importance_{scale}"] for scale in self._scales]

    def questions(self) -> list[forms.BoundField]:
        return [self[name] for name in (*self._background, "comment") if name in self.fields]

    def draft(self) -> dict[str, Any]:
        """Whatever is valid so far."""
        self.is_valid()
        return {name: value for name, value in self.cleaned_data.items() if value}

    def response(self) -> dict[str, Any]:
        given = self.draft()
        ratings = {scale: given.get(f"importance_{scale}") for scale in self._scales}
        return {
            "answers": [given[name] for name in self._items],
            "importance": {scale: rating for scale, rating in ratings.items() if rating},
            "background": {name: given[name] for name in self._background if name in given},
            "comment": given.get("comment", ""),
            "language": self.language_code,
        }
