from django import forms

from evaluation import birads


class UploadForm(forms.Form):
    dataset = forms.CharField(max_length=100, help_text="A new name, or an existing one to add to.")
    labels = forms.FileField(
        label="Label sheet",
        required=False,
        help_text="CSV, XLSX, XLS or ODS, with a “file” column and “truth” or “BI-RADS”. Ordinary "
        "images also need “patient”, “side” and “view”.",
    )
    birads_cut = forms.ChoiceField(
        label="Malignant from BI-RADS",
        choices=[(cut, f"{cut} and above") for cut in birads.CUTS],
        initial=birads.DEFAULT_CUT,
        help_text="Used only when the sheet has no truth column.",
    )
    site = forms.CharField(
        max_length=100,
        required=False,
        help_text="The hospital or public source. Equal patient numbers in two datasets are "
        "treated as one person, for sampling and training, unless both name different sites.",
    )
