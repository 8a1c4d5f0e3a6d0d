from collections.abc import Sequence
from typing import Any

from django import forms
from django.db.models import Q

from evaluation import birads, mrmc
from readerstudy.accounts.models import User
from readerstudy.ai.catalogue import visible_models
from readerstudy.ai.models import AiModel
from readerstudy.jobs.models import Job
from readerstudy.library.models import Dataset
from readerstudy.studies.case_list import MAX_CASES
from readerstudy.studies.models import Study
from readerstudy.studies.protocol import DESIGNS, GROUPS, MAX_SEED, ORDERS, UNITS, Protocol, Stratum


class StudyForm(forms.ModelForm):
    class Meta:
        model = Study
        fields = ["name"]


class CaseListForm(forms.Form):
    """A count for every dataset and group."""

    unit = forms.ChoiceField(label="A case is", choices=UNITS, widget=forms.RadioSelect)
    seed = forms.IntegerField(
        min_value=0, max_value=MAX_SEED, help_text="The same seed gives the same cases and order."
    )

    def __init__(self, data: Any, protocol: Protocol, datasets: Sequence[Dataset]) -> None:
        super().__init__(data, initial={"unit": protocol.unit, "seed": protocol.seed})
        self.cells: dict[str, Stratum] = {}
        for dataset in datasets:
            for at, where in enumerate(GROUPS.values()):
                name = f"count-{dataset.pk}-{at}"
                cell = self.cells[name] = Stratum(dataset=dataset.name, where=where, count=1)
                self.fields[name] = forms.IntegerField(
                    required=False,
                    min_value=0,
                    max_value=MAX_CASES,
                    initial=next((s.count for s in protocol.strata if str(s) == str(cell)), None),
                    widget=forms.NumberInput({"aria-label": str(cell)}),
                )

    def strata(self) -> list[Stratum]:
        return [
            cell.model_copy(update={"count": count})
            for name, cell in self.cells.items()
            if (count := self.cleaned_data[name])
        ]


class DesignForm(forms.Form):
    model = forms.ModelChoiceField(
        AiModel.objects.none(),
        label="Model for the assisted arm",
        required=False,
        empty_label="Choose later",
    )
    design = forms.ChoiceField(choices=DESIGNS, widget=forms.RadioSelect)
    order = forms.ChoiceField(label="Case order", choices=ORDERS, widget=forms.RadioSelect)
    washout_days = forms.IntegerField(
        label="Washout (days)",
        min_value=0,
        max_value=365,
        help_text="In a crossover, the least time between a reader’s two reads of a case.",
    )
    primary_endpoint = forms.ChoiceField(
        choices={name: figure.label for name, figure in mrmc.FIGURES_OF_MERIT.items()}
    )
    positive_from = forms.ChoiceField(
        label="A read is positive from",
        choices={cut: f"BI-RADS {cut}" for cut in birads.CUTS},
        help_text="For accuracy, sensitivity and specificity. AUC uses the whole scale.",
    )
    instructions = forms.CharField(
        label="Instructions for readers",
        required=False,
        max_length=5000,
        widget=forms.Textarea({"rows": 3}),
    )

    def __init__(self, data: Any, study: Study, user: User) -> None:
        super().__init__(data, initial=dict(study.protocol) | {"model": study.model})
        usable = visible_models(user).exclude(job__state=Job.State.FAILED)
        offered = AiModel.objects.filter(Q(pk__in=usable) | Q(studies=study)).distinct()
        self.fields["model"].queryset = offered  # type: ignore[attr-defined]
