from typing import Any

from django import forms

from readerstudy.accounts.models import User
from readerstudy.ai.catalogue import PRESET_CHOICES
from readerstudy.library.datasets import visible_datasets
from readerstudy.library.models import Dataset
from readerstudy.studies.models import Role, Study
from readerstudy.studies.protocol import MAX_SEED


class TrainingForm(forms.Form):
    name = forms.CharField(max_length=100)
    datasets = forms.ModelMultipleChoiceField(
        Dataset.objects.none(),
        widget=forms.CheckboxSelectMultiple,
        help_text="Each gets an expert of its own.",
    )
    preset = forms.ChoiceField(choices=PRESET_CHOICES, initial="cpu", widget=forms.RadioSelect)
    keep_out = forms.ModelMultipleChoiceField(
        Study.objects.none(),
        required=False,
        label="Keep out the patients of",
        widget=forms.CheckboxSelectMultiple,
        help_text="The model can assist only in studies whose patients it has not seen.",
    )
    test_percent = forms.IntegerField(
        label="Share held out for testing (%)",
        min_value=0,
        max_value=90,
        help_text="These patients measure the model, and later case lists can be drawn from them.",
    )
    seed = forms.IntegerField(min_value=0, max_value=MAX_SEED, initial=1)

    def __init__(self, data: Any, user: User) -> None:
        datasets = visible_datasets(user)
        drawn = Study.objects.filter(
            memberships__user=user, memberships__role=Role.COORDINATOR, cases__isnull=False
        ).distinct()
        waiting = list(drawn.filter(state=Study.State.DRAFT))
        initial = {
            "datasets": list(datasets) if len(datasets) == 1 else [],
            "keep_out": waiting,
            "test_percent": 0 if waiting else 20,
        }
        super().__init__(data, initial=initial)
        self.fields["datasets"].queryset = datasets  # type: ignore[attr-defined]
        self.fields["keep_out"].queryset = drawn  # type: ignore[attr-defined]
        if not drawn:
            del self.fields["keep_out"]
