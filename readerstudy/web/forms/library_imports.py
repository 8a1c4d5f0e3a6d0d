from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from django import forms
from django.conf import settings

from evaluation import birads
from readerstudy.library import columns, pathology
from readerstudy.library.choices import VERDICTS, Choices
from readerstudy.library.models import Dataset
from readerstudy.library.preview import Column, Mapped
from readerstudy.web.forms.library import BiradsRuleForm, SiteForm

_ROLE_NAMES = {
    "birads": "BI-RADS",
    "left birads": "Left BI-RADS",
    "right birads": "Right BI-RADS",
    "source": "Source of truth",
    "spacing": "Pixel spacing (mm)",
    "exam": "Exam or study UID",
    "file": "File or image UID",
    columns.ATTRIBUTE: "Keep as an attribute",
    columns.IGNORE: "Do not store",
}
_WORDS = {malignant: word for word, malignant in VERDICTS.items()}


class UploadForm(SiteForm):
    dataset = forms.CharField(max_length=100, help_text="A new name, or an existing one to add to.")
    server_folder = forms.CharField(
        label="Or a folder on the server",
        max_length=1000,
        required=False,
        help_text="A folder or ZIP archive, as a path within the server’s import folder.",
    )
    labels = forms.FileField(
        label="Label sheet",
        required=False,
        help_text="CSV, TSV, XLSX, XLS or ODS. You check its columns on the next page. A public "
        "dataset, as downloaded, needs none: its own label files are found among the images.",
    )
    pathology = forms.FileField(
        label="Pathology sheet",
        required=False,
        help_text="A row per biopsy, with its side and diagnosis.",
    )

    @property
    def offers_server_folder(self) -> bool:
        return bool(settings.IMPORT_ROOT)


class SheetForm(forms.Form):
    labels = forms.FileField(label="Another label sheet", required=False)
    pathology = forms.FileField(label="Another pathology sheet", required=False)


class ChoicesForm(BiradsRuleForm):
    """A field for each column and diagnosis of the sheets, numbered as headings are free text."""

    worst_wins = forms.BooleanField(
        label="Where a breast’s rows differ, the worst counts",
        required=False,
        help_text="For a sheet with a row per finding. Otherwise such rows are reported, and the "
        "breast’s truth stays unknown.",
    )
    lesions_are_malignant = forms.BooleanField(
        label="Every lesion in the sheet is malignant", required=False
    )
    window_days = forms.IntegerField(
        label="Days after an exam that a biopsy counts for it",
        min_value=0,
        max_value=pathology.MAX_WINDOW_DAYS,
        required=False,
        help_text="Used for rows whose accession number matches no exam.",
    )
    others_are_negative = forms.BooleanField(
        label="Breasts without a biopsy are negative",
        required=False,
        help_text="Only if the sheet lists every biopsy of the dataset. The rule is recorded.",
    )

    def __init__(
        self,
        data: Any,
        dataset: Dataset,
        choices: Choices,
        labels: Mapped | None,
        biopsies: Mapped | None,
    ) -> None:
        rule = self.initial_rule(
            choices.birads_cut or dataset.birads_cut, {**dataset.birads_choices, **choices.birads}
        )
        super().__init__(data, initial=vars(choices) | rule)
        self._choices = choices
        self._labels, self._biopsies = labels or Mapped(), biopsies or Mapped()
        self._add_sheet("", self._labels, [columns.ATTRIBUTE, *columns.LABEL_COLUMNS])
        self._add_sheet("pathology_", self._biopsies, pathology.COLUMNS)
        for name in ("birads_cut", *(f"birads_{each}" for each in birads.UNDECIDED)):
            self.fields[name].required = False
        for at, text in enumerate(self._biopsies.diagnoses):
            verdicts = [("", "Choose…"), *((word, word.capitalize()) for word in VERDICTS)]
            self._add_choice(f"diagnosis_{at}", text, verdicts)
            with suppress(ValueError):
                malignant = pathology.diagnosis_truth(text, choices.diagnoses)
                self.initial[f"diagnosis_{at}"] = _WORDS[malignant]

    def _add_sheet(self, prefix: str, mapped: Mapped, roles: Iterable[str]) -> None:
        if len(mapped.sheet_names) > 1:
            sheets = [("", "Find it"), *((name, name) for name in mapped.sheet_names)]
            self._add_choice(f"{prefix}sheet", "Sheet of the workbook", sheets)
        named = {
            role: _ROLE_NAMES.get(role, role.capitalize()) for role in (columns.IGNORE, *roles)
        }
        for at, column in enumerate(mapped.columns):
            self._add_choice(f"{prefix}column_{at}", column.heading, list(named.items()))
            self.initial[f"{prefix}column_{at}"] = column.role

    def _add_choice(self, name: str, label: str, choices: list[tuple[str, str]]) -> None:
        self.fields[name] = forms.ChoiceField(label=label, choices=choices, required=False)

    def label_columns(self) -> Iterator[tuple[Column, forms.BoundField]]:
        return ((each, self[f"column_{at}"]) for at, each in enumerate(self._labels.columns))

    def pathology_columns(self) -> Iterator[tuple[Column, forms.BoundField]]:
        own = enumerate(self._biopsies.columns)
        return ((each, self[f"pathology_column_{at}"]) for at, each in own)

    def diagnoses(self) -> list[forms.BoundField]:
        return [self[f"diagnosis_{at}"] for at in range(len(self._biopsies.diagnoses))]

    def chosen(self) -> Choices:
        """Whatever the page did not offer stays as it was."""
        given, before = self.cleaned_data, self._choices

        def roles(prefix: str, mapped: Mapped) -> dict[str, str]:
            if given.get(f"{prefix}sheet", "") != getattr(before, f"{prefix}sheet"):
                return {}
            own = {
                each.heading: given[f"{prefix}column_{at}"]
                for at, each in enumerate(mapped.columns)
            }
            return {heading: role for heading, role in own.items() if role}

        words = {each.label: given[each.name] for each in self.diagnoses()}
        cut, decided = self.rule() if given["birads_cut"] else (before.birads_cut, before.birads)
        return replace(
            before,
            sheet=given.get("sheet", ""),
            columns=roles("", self._labels),
            birads_cut=cut,
            birads=decided,
            worst_wins=given["worst_wins"],
            lesions_are_malignant=given["lesions_are_malignant"],
            pathology_sheet=given.get("pathology_sheet", ""),
            pathology_columns=roles("pathology_", self._biopsies),
            diagnoses={str(text): VERDICTS[word] for text, word in words.items() if word},
            window_days=before.window_days
            if given["window_days"] is None
            else given["window_days"],
            others_are_negative=given["others_are_negative"],
        )
