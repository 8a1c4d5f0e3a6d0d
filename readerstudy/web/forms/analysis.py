"""The options of analysing a ratings file, and of planning a study."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from evaluation import mrmc
from evaluation.errors import InputError

# Lower than the commands' limits, because these run inside the web process.
MAX_MEGABYTES = 20
MAX_CELLS = 2_000_000

_TABLES = ".csv,.tsv,.txt,.xlsx,.xls,.ods,.imrmc"


class _TableField(forms.FileField):
    """Cleans to the file's bytes."""

    widget = forms.FileInput({"accept": _TABLES})

    def clean(self, data: Any, initial: Any = None) -> bytes | None:
        upload: UploadedFile | None = super().clean(data, initial)
        if upload and (upload.size or 0) > MAX_MEGABYTES * 10**6:
            raise forms.ValidationError(
                f"This page takes files up to {MAX_MEGABYTES} MB. The command line takes more."
            )
        return upload.read() if upload else None


def _figures(names: Iterable[str]) -> dict[str, str]:
    return {name: mrmc.FIGURES_OF_MERIT[name].label for name in names}


def _capitalised(choices: Mapping[str, str]) -> dict[str, str]:
    return {key: label[0].upper() + label[1:] for key, label in choices.items()}


def _load(data: bytes, fom: str, **options: Any) -> mrmc.Ratings:
    ratings = mrmc.load_ratings(data, [mrmc.FIGURES_OF_MERIT[fom].column], **options)
    if math.prod(ratings.reads[["reader", "arm", "case"]].nunique()) > MAX_CELLS:
        raise InputError(
            f"This page takes up to {MAX_CELLS:,} arms × readers × cases. The command takes more."
        )
    return ratings


class _TestForm(forms.Form):
    threshold = forms.CharField(
        label="Positive from", required=False, help_text="A rating, or a BI-RADS category."
    )
    margin = forms.FloatField(
        label="Non-inferiority margin",
        required=False,
        help_text="How much worse is acceptable. Blank tests only for a difference.",
    )
    alpha = forms.FloatField(label="Alpha, two-sided", initial=0.05)


class AnalyzeForm(_TestForm):
    file = _TableField(label="Ratings file")
    fom = forms.ChoiceField(label="Figure of merit", choices=_figures(mrmc.FIGURES_OF_MERIT))
    specificity = forms.FloatField(
        initial=mrmc.DEFAULT_SPECIFICITY, help_text="The partial area runs from here to 1."
    )
    method = forms.ChoiceField(choices=mrmc.METHODS)
    covariance = forms.ChoiceField(
        choices={"": "The method’s own"} | _capitalised(mrmc.COVARIANCES), required=False
    )
    inference = forms.ChoiceField(
        label="Generalise to other",
        choices={
            "rrrc": "Readers and cases",
            "frrc": "Cases (readers fixed)",
            "rrfc": "Readers (cases fixed)",
        },
    )
    reference = forms.CharField(
        label="Reference arm", required=False, help_text="Subtracted from the others."
    )
    ai_reader = forms.CharField(
        label="Standalone AI", required=False, help_text="The reader in the file who is the AI."
    )
    ai_threshold = forms.FloatField(
        label="AI positive from", required=False, help_text="If its scale is not the readers’."
    )
    by = forms.CharField(label="Subgroups", required=False, help_text="A column’s heading.")
    rating = forms.CharField(
        label="Column of ratings", required=False, help_text="If there is a choice."
    )
    zero_as = forms.CharField(
        label="BI-RADS 0 ranks with", required=False, help_text="A category, such as 4A."
    )
    truth = _TableField(
        label="Truth file", required=False, help_text="If truth or lesions are in a second table."
    )

    def ratings(self) -> mrmc.Ratings:
        given = self.cleaned_data
        return _load(
            given["file"],
            given["fom"],
            truth_data=given["truth"],
            zero_as=given["zero_as"] or None,
            rating=given["rating"] or None,
            by=given["by"] or None,
        )

    def report(self, ratings: mrmc.Ratings) -> mrmc.Report:
        chosen = {
            k: v for k, v in self.cleaned_data.items() if k in mrmc.REPORT_OPTIONS and v != ""
        }
        return mrmc.report(ratings, [self.cleaned_data["fom"]], with_agreement=True, **chosen)


class PlanForm(_TestForm):
    fom = forms.ChoiceField(label="Endpoint", choices=_figures(mrmc.DEFAULT_ASSUMPTIONS))
    unassisted = forms.FloatField(label="Result without AI", required=False)
    gain = forms.FloatField(label="Change with AI", required=False)
    readers = forms.IntegerField(initial=10, min_value=2, max_value=200)
    cases = forms.IntegerField(initial=200, min_value=10, max_value=100_000)
    prevalence = forms.FloatField(label="Share of cancers", initial=0.5)
    power = forms.FloatField(label="Target power", initial=0.8)
    blocks = forms.IntegerField(
        initial=1, min_value=1, help_text="Above 1, each group of readers has its own cases."
    )
    reader_sd = forms.FloatField(label="SD of readers’ results", required=False)
    gain_sd = forms.FloatField(label="SD of readers’ changes", required=False)
    reader_correlation = forms.FloatField(label="Correlation between readers", required=False)
    arm_correlation = forms.FloatField(
        label="Correlation between arms", required=False, help_text="About 0.9 if sequential."
    )
    rating_levels = forms.IntegerField(label="Points on the rating scale", required=False)
    pilot = _TableField(
        label="Pilot ratings",
        required=False,
        help_text="Its variability and case mix then replace the assumptions.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in asdict(mrmc.Assumptions()):
            # `analysis.js` shows the chosen endpoint's default as the placeholder.
            self.fields[name].widget.attrs |= {
                f"data-usual-{fom}": getattr(usual, name)
                for fom, usual in mrmc.DEFAULT_ASSUMPTIONS.items()
            }

    @classmethod
    def as_first_shown(cls) -> "PlanForm":
        initial = {name: field.initial for name, field in cls.base_fields.items()}
        return cls(initial | {"fom": "auc"})

    def assumptions(self) -> mrmc.Assumptions:
        given = self.cleaned_data
        usual = mrmc.DEFAULT_ASSUMPTIONS[given["fom"]]
        return replace(usual, **{k: given[k] for k in asdict(usual) if given[k] is not None})

    def pilot_analysis(self) -> mrmc.Analysis | None:
        given = self.cleaned_data
        if not given["pilot"]:
            return None
        ratings = _load(given["pilot"], given["fom"])
        return mrmc.report(ratings, [given["fom"]], threshold=given["threshold"]).endpoints[0]

    def plan(self, pilot: mrmc.Analysis | None) -> mrmc.Plan:
        given, assumed = self.cleaned_data, self.assumptions()
        variability = (
            mrmc.Variability.from_pilot(pilot)
            if pilot
            else mrmc.Variability.from_assumptions(assumed, given["fom"], given["prevalence"])
        )
        return mrmc.Plan(
            variability, assumed.gain, given["alpha"], given["margin"], blocks=given["blocks"]
        )
