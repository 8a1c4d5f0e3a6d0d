from typing import Any

from django import forms

from evaluation.ueq import ANSWERS, Questionnaire
from evaluation.ueq.questionnaire import Item


class ResponseForm(forms.Form):
    def __init__(self, data: Any, questionnaire: Questionnaire) -> None:
        super().__init__(data)
        self._items = {f"item{n}": item for n, item in enumerate(questionnaire.items, start=1)}
        for name in self._items:
            self.fields[name] = forms.TypedChoiceField(
                choices=[(answer, answer) for answer in ANSWERS],
                coerce=int,
                widget=forms.RadioSelect,
            )

    def rows(self) -> list[tuple[Item, forms.BoundField]]:
        return [(item, self[name]) for name, item in self._items.items()]

    def answers(self) -> list[int]:
        return [self.cleaned_data[name] for name in self._items]
