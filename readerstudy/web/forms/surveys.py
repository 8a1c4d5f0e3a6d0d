from dataclasses import fields
from typing import Any

from django import forms

from evaluation import tables, ueq
from evaluation.ueq.questionnaire import EXTRAS, language_names
from readerstudy.surveys.managing import MAX_LINKS
from readerstudy.surveys.models import Survey

_QUESTIONNAIRES = {name: each.title for name, each in ueq.questionnaires().items()}


class SurveyForm(forms.Form):
    title = forms.CharField(max_length=150, help_text="Respondents see it.")
    introduction = forms.CharField(
        max_length=2000,
        required=False,
        widget=forms.Textarea({"rows": 3, "dir": "auto"}),
        help_text="Say what is being judged, in your respondents’ language.",
    )
    questionnaire_name = forms.ChoiceField(
        label="Questionnaire", choices=_QUESTIONNAIRES, initial="ueq", widget=forms.RadioSelect
    )
    language = forms.ChoiceField(
        label="Language of the word pairs",
        choices=language_names(),
        help_text="Each person can choose another.",
    )
    extras = forms.MultipleChoiceField(
        label="Also ask, optionally",
        choices=EXTRAS,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    is_anonymous = forms.BooleanField(
        label="Anonymous",
        required=False,
        help_text="Nothing stored links a response to a person. Results wait until you close the "
        "survey and need three responses; background groups under five are erased.",
    )


class InviteForm(forms.Form):
    usernames = forms.CharField(max_length=5000, help_text="Apart by commas or spaces.")

    def clean_usernames(self) -> list[str]:
        return self.cleaned_data["usernames"].replace(",", " ").split()


class LinksForm(forms.Form):
    count = forms.IntegerField(label="How many", min_value=1, max_value=MAX_LINKS, initial=10)


class ChoicesForm(forms.Form):
    benchmark = forms.ChoiceField(required=False)
    excludes = forms.BooleanField(label="Exclude the suspicious responses", required=False)
    reason = forms.CharField(label="Why", max_length=300, required=False)

    def __init__(self, data: Any, survey: Survey) -> None:
        reason, editions = survey.exclusion_reason, survey.questionnaire.benchmarks
        initial = {"benchmark": survey.questionnaire.edition(survey.benchmark), "reason": reason}
        super().__init__(data, initial=initial | {"excludes": bool(reason)})
        choices = {name: each.description for name, each in editions.items()}
        self.fields["benchmark"].choices = choices  # type: ignore[attr-defined]

    def clean(self) -> None:
        if not self.cleaned_data.get("excludes"):
            self.cleaned_data["reason"] = ""
        elif not self.cleaned_data.get("reason"):
            self.add_error("reason", "An exclusion needs a reason, which the results will quote.")


class FileForm(forms.Form):
    file = forms.FileField(
        label="Responses",
        help_text="An official workbook, an export of Google Forms or the like, or a plain sheet "
        "with a row per person and raw answers from 1 to 7.",
    )
    polarity = forms.ChoiceField(
        choices={"": "As the headings show"} | ueq.POLARITIES, required=False
    )
    first_item = forms.CharField(
        label="Column of item 1",
        required=False,
        help_text="If the headings are unusual, and the items follow in the official order.",
    )
    by = forms.CharField(label="Column of groups", required=False)
    person = forms.CharField(label="Column of people, for pairing", required=False)
    sheet = forms.CharField(required=False)

    def options(self) -> list[forms.BoundField]:
        return [field for field in self if field.name != "file"]

    def read(self, name: str = "file", **known: str) -> ueq.ResponseFile:
        given = self.cleaned_data | known
        layout = ueq.Layout(**{each.name: given[each.name] for each in fields(ueq.Layout)})
        # One byte over the limit is enough for the table reader to refuse it.
        return ueq.read_responses(self.cleaned_data[name].read(tables.MAX_BYTES + 1), layout)


class AnalysisForm(FileForm):
    against = forms.FileField(label="A second file, to compare", required=False)
    questionnaire = forms.ChoiceField(
        choices={"": "As the file shows"} | _QUESTIONNAIRES, required=False
    )
    benchmark = forms.ChoiceField(
        choices={"": "The latest"}
        | {
            name: f"{each.abbreviation}: {edition.description}"
            for each in ueq.questionnaires().values()
            for name, edition in each.benchmarks.items()
        },
        required=False,
    )
    exclude_suspicious = forms.BooleanField(
        label="Exclude the suspicious responses", required=False
    )

    def responses(self) -> ueq.ResponseFile:
        if not self.cleaned_data["against"]:
            return self.read()
        return ueq.join({"First file": self.read(), "Second file": self.read("against")})
