from typing import Any

from django import forms

from readerstudy.ai.outputs import combining
from readerstudy.ai.planning import MAX_NAME_LENGTH
from readerstudy.web.forms.predicting import DatasetForm


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class _FilesField(forms.FileField):
    widget = _FilesInput

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        return [forms.FileField.clean(self, each, initial) for each in data or [None]]


class OutputFilesForm(DatasetForm):
    output = _FilesField(
        label="Files",
        help_text="Sheets, JSON or DICOM Mammography CAD reports, with any heatmaps as PNG. Put "
        "more than 100 files in a ZIP archive.",
    )


class OutputRulesForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME_LENGTH, help_text="The product and its version.")
    lowest = forms.FloatField(label="Lowest score of its scale")
    highest = forms.FloatField(label="Highest score of its scale")
    threshold = forms.FloatField(label="Suspicious from", help_text="The vendor’s threshold.")
    are_probabilities = forms.BooleanField(
        label="Scores are probabilities of malignancy, from 0 to 1", required=False
    )
    absent = forms.ChoiceField(
        label="An image with no row means",
        choices=combining.ABSENT,
        widget=forms.RadioSelect,
        help_text="No findings gives the lowest score. If no view of a breast was processed, "
        "readers are told that the AI failed.",
    )
    per_breast = forms.ChoiceField(
        label="A breast’s score, unless a row gives it", choices=combining.PER_BREAST
    )
    per_exam = forms.ChoiceField(label="An exam’s score", choices=combining.PER_EXAM)
    lowest_mark = forms.FloatField(
        label="Show marks from a score of", required=False, help_text="All, if this is left empty."
    )
    skip_unmatched = forms.BooleanField(label="Skip the rows that match nothing", required=False)

    def __init__(self, data: Any, *, has_unmatched: bool) -> None:
        super().__init__(data)
        if not has_unmatched:
            del self.fields["skip_unmatched"]
