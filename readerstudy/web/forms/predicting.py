from typing import Any

from django import forms

from readerstudy.accounts.models import User
from readerstudy.ai.catalogue import visible_models
from readerstudy.ai.folders import ready_made_choices
from readerstudy.ai.models import IMPORTED, AiModel, Benchmark
from readerstudy.ai.planning import MAX_NAME_LENGTH
from readerstudy.library.datasets import visible_datasets
from readerstudy.library.models import Dataset, Side


class DatasetForm(forms.Form):
    dataset = forms.ModelChoiceField(Dataset.objects.none(), empty_label=None)

    def __init__(self, data: Any, user: User, files: Any = None) -> None:
        super().__init__(data, files)
        self.fields["dataset"].queryset = visible_datasets(user)  # type: ignore[attr-defined]


class TryForm(forms.Form):
    model = forms.ModelChoiceField(AiModel.objects.none(), empty_label=None)
    CC = forms.FileField(label="CC view", required=False)
    MLO = forms.FileField(
        label="MLO view", required=False, help_text="DICOM or ordinary images. One view is enough."
    )
    side = forms.ChoiceField(
        choices=[("", "As the DICOM headers say"), *Side.choices], required=False
    )

    def __init__(self, data: Any, files: Any, user: User, model_id: str | None) -> None:
        super().__init__(data, files, initial={"model": model_id})
        runnable = visible_models(user).exclude(folder="").exclude(family=IMPORTED)
        self.fields["model"].queryset = runnable  # type: ignore[attr-defined]


class AddModelForm(forms.Form):
    archive = forms.FileField(
        label="A model folder, as a ZIP archive",
        required=False,
        help_text="As another install’s “Download” gives it. Above 1 GB, use the command "
        "import_model.",
    )
    family = forms.ChoiceField(label="Or an installed package’s model", required=False)
    name = forms.CharField(
        max_length=MAX_NAME_LENGTH, required=False, help_text="Its own, if this is left empty."
    )

    def __init__(self, data: Any, files: Any) -> None:
        super().__init__(data, files)
        if installed := ready_made_choices():
            self.fields["family"].choices = {"": "None"} | installed  # type: ignore[attr-defined]
        else:
            del self.fields["family"]

    def clean(self) -> None:
        if bool(self.cleaned_data.get("archive")) == bool(self.cleaned_data.get("family")):
            raise forms.ValidationError("Choose one model to add.")


class BenchmarkForm(forms.Form):
    models = forms.ModelMultipleChoiceField(
        AiModel.objects.none(), widget=forms.CheckboxSelectMultiple
    )
    datasets = forms.ModelMultipleChoiceField(
        Dataset.objects.none(),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="The models’ own, if none is ticked. Only patients whom none of the models was "
        "trained on are used.",
    )
    unit = forms.ChoiceField(label="A case is one", choices=Benchmark.Unit.choices)

    def __init__(self, data: Any, user: User) -> None:
        super().__init__(data)
        self.fields["models"].queryset = visible_models(user).exclude(folder="")  # type: ignore[attr-defined]
        self.fields["datasets"].queryset = visible_datasets(user)  # type: ignore[attr-defined]
