"""A form for each section of the protocol, built from the settings' own descriptions."""

from collections.abc import Mapping
from typing import Any, get_args, get_origin

from django import forms
from django.db.models import Q
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from readerstudy.accounts.models import User
from readerstudy.ai.catalogue import visible_models
from readerstudy.ai.models import AiModel
from readerstudy.studies.models import Study
from readerstudy.studies.protocol import Question
from readerstudy.studies.protocol.answers import Answers
from readerstudy.studies.protocol.cases import ATTRIBUTES, DETAILS
from readerstudy.studies.protocol.design import Design
from readerstudy.studies.protocol.files import explain
from readerstudy.studies.protocol.plan import ENDPOINTS, READER_SUBGROUPS, Plan
from readerstudy.studies.protocol.section import Section, choices_of

_MOST_RADIO_BUTTONS = 4


def form_field(setting: FieldInfo) -> forms.Field:
    kinds, choices = get_args(setting.annotation) or (setting.annotation,), choices_of(setting)
    words: dict[str, Any] = {"label": setting.title, "help_text": setting.description}
    limits = {name: getattr(rule, name) for rule in setting.metadata for name in rule.__slots__}
    if get_origin(setting.annotation) is tuple:
        boxes = forms.CheckboxSelectMultiple
        return forms.MultipleChoiceField(choices=choices, widget=boxes, required=False, **words)
    if choices:
        few = len(choices) <= _MOST_RADIO_BUTTONS
        return forms.ChoiceField(
            choices=choices, widget=forms.RadioSelect if few else None, **words
        )
    if bool in kinds:
        return forms.BooleanField(required=False, **words)
    if str in kinds:
        area = forms.Textarea({"rows": 4})
        return forms.CharField(required="min_length" in limits, widget=area, **limits, **words)
    number = forms.IntegerField if int in kinds else forms.FloatField
    required = type(None) not in kinds
    return number(
        required=required, min_value=limits.get("ge"), max_value=limits.get("le"), **words
    )


class SectionForm(forms.Form):
    def __init__(self, data: Any, section: type[Section], study: Study, user: User) -> None:
        super().__init__(data, initial=dict(study.protocol))
        self.section = section
        self.fields |= {name: form_field(each) for name, each in section.model_fields.items()}

    def clean(self) -> None:
        if not self.errors:
            try:
                self.section.model_validate(self.settings())
            except ValidationError as error:
                problem = error.errors()[0]
                name = next((str(part) for part in problem["loc"][:1] if part in self.fields), None)
                self.add_error(name, f"{problem['msg']}." if name else explain(error))

    def settings(self) -> dict[str, Any]:
        own = self.section.model_fields
        return {name: value for name, value in self.cleaned_data.items() if name in own}


class DesignForm(SectionForm):
    model = forms.ModelChoiceField(
        AiModel.objects.none(),
        label="AI model",
        required=False,
        empty_label="Choose later",
        help_text="Choose it before drawing cases, so that its training patients stay out.",
    )

    def __init__(self, data: Any, section: type[Section], study: Study, user: User) -> None:
        super().__init__(data, section, study, user)
        self.initial = {**self.initial, "model": study.model}
        usable = [model.pk for model in visible_models(user) if not model.has_failed]
        offered = AiModel.objects.filter(Q(pk__in=usable) | Q(studies=study)).distinct()
        self.fields["model"].queryset = offered  # type: ignore[attr-defined]


class OrderedSelects(forms.MultiWidget):
    """A row of drop-down lists, read from left to right."""

    def decompress(self, value: Any) -> list[Any]:
        return list(value or ())

    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> list[str]:
        return list(filter(None, super().value_from_datadict(data, files, name)))


class PlanForm(SectionForm):
    def __init__(self, data: Any, section: type[Section], study: Study, user: User) -> None:
        super().__init__(data, section, study, user)
        choices = [("", "None"), *ENDPOINTS.items()]
        places = max(4, len(study.protocol.further_endpoints))
        self.fields["further_endpoints"].widget = OrderedSelects(
            [forms.Select({"aria-label": f"Endpoint {2 + at}"}, choices) for at in range(places)]
        )
        drawn = {name for each in study.cases.values_list("attributes", flat=True) for name in each}
        extra = sorted(
            {*drawn, *study.protocol.subgroups} - {*ATTRIBUTES, *READER_SUBGROUPS, *DETAILS}
        )
        named = ATTRIBUTES | {name: name for name in extra} | READER_SUBGROUPS
        # A subgroup with one kind of truth has no AUC, and sensitivity already is that subgroup.
        del named["truth"]
        self.fields["subgroups"].choices = named  # type: ignore[attr-defined]


class QuestionForm(forms.Form):
    text = forms.CharField(label="Question", max_length=80, required=False)
    kind = forms.ChoiceField(
        label="Answer", choices=choices_of(Question.model_fields["kind"]), initial="choice"
    )
    options = forms.CharField(label="Options, apart by semicolons", required=False)
    per_breast = forms.BooleanField(label="For each breast", required=False)

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if self.errors or not given["text"]:
            return {}
        options = given["options"].split(";") if given["kind"] == "choice" else []
        try:
            question = Question(**given | {"options": [*filter(None, map(str.strip, options))]})
        except ValidationError as error:
            raise forms.ValidationError(explain(error).capitalize()) from None
        return {"question": question}


class AnswersForm(SectionForm):
    def __init__(self, data: Any, section: type[Section], study: Study, user: User) -> None:
        super().__init__(data, section, study, user)
        del self.fields["questions"]
        initial = [
            dict(each) | {"options": "; ".join(each.options)} for each in study.protocol.questions
        ]
        rows = forms.formset_factory(QuestionForm, extra=2, max_num=10, validate_max=True)
        self.questions = rows(data, initial=initial, prefix="questions")

    def is_valid(self) -> bool:
        return self.questions.is_valid() and super().is_valid()

    def settings(self) -> dict[str, Any]:
        rows = self.questions.cleaned_data if self.questions.is_valid() else []
        return super().settings() | {"questions": [row["question"] for row in rows if row]}


FORMS: dict[type[Section], type[SectionForm]] = {
    Design: DesignForm,
    Plan: PlanForm,
    Answers: AnswersForm,
}
