from typing import Any

from django import forms

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.ai.catalogue import MAX_TEST_PERCENT
from readerstudy.ai.models import AiModel
from readerstudy.ai.planning import MAX_FOLDS, MAX_NAME_LENGTH, parse_changes, preset_choices
from readerstudy.library.datasets import visible_datasets
from readerstudy.library.models import Dataset
from readerstudy.studies.models import Role, Study
from readerstudy.studies.protocol import MAX_SEED


class TrainingForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME_LENGTH)
    datasets = forms.ModelMultipleChoiceField(
        Dataset.objects.none(),
        widget=forms.CheckboxSelectMultiple,
        help_text="ViTGEMC trains an expert for each, and more can be added later.",
    )
    preset = forms.ChoiceField(widget=forms.RadioSelect(attrs={"class": "presets"}))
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
        max_value=MAX_TEST_PERCENT,
        help_text="These patients measure the model, and later case lists can be drawn from them.",
    )
    folds = forms.TypedChoiceField(
        label="Or cross-validate",
        choices=[("", "No"), *((n, f"{n} folds") for n in range(2, MAX_FOLDS + 1))],
        coerce=int,
        required=False,
        help_text="Every patient is then tested once, by a fold that never saw her, so a small "
        "dataset can serve both training and a study.",
    )
    changes = forms.CharField(
        label="Settings to change",
        required=False,
        widget=forms.Textarea(attrs={"rows": 2, "spellcheck": "false"}),
        help_text="One a line, such as epochs = 20, or backbone = any timm network’s name.",
    )
    seed = forms.IntegerField(min_value=0, max_value=MAX_SEED, initial=1)

    def __init__(self, data: Any, user: User, base: AiModel | None) -> None:
        datasets = visible_datasets(user)
        if base:
            datasets = datasets.exclude(models=base)
        drawn = Study.objects.filter(
            memberships__user=user, memberships__role=Role.COORDINATOR, cases__isnull=False
        ).distinct()
        waiting = list(drawn.filter(state=Study.State.DRAFT))
        initial = {
            "datasets": list(datasets) if len(datasets) == 1 else [],
            "preset": "cpu",
            "keep_out": waiting,
            "test_percent": 0 if waiting else 20,
        }
        super().__init__(data, initial=initial)
        self.fields["datasets"].queryset = datasets  # type: ignore[attr-defined]
        self.fields["keep_out"].queryset = drawn  # type: ignore[attr-defined]
        self.fields["preset"].choices = preset_choices(base.family if base else "")  # type: ignore[attr-defined]
        if not drawn:
            del self.fields["keep_out"]
        if base:
            del self.fields["folds"]

    def clean_folds(self) -> int:
        return self.cleaned_data["folds"] or 0

    def clean_changes(self) -> dict[str, str]:
        try:
            return parse_changes(self.cleaned_data["changes"].splitlines())
        except InputError as problem:
            raise forms.ValidationError(str(problem)) from None
