from collections.abc import Mapping
from typing import Any

import django_filters
from django import forms
from django.db.models import Count, Q, QuerySet

from evaluation import birads
from readerstudy.imaging.hanging import Turn
from readerstudy.imaging.scan import VIEWS
from readerstudy.library.choices import VERDICTS
from readerstudy.library.models import Breast, Image, Side, Tag, TruthSource
from readerstudy.library.pixels import STANDARD_VIEWS

CUT_CHOICES = [(cut, f"{cut} and above") for cut in birads.CUTS]
TRUTHS = {"malignant": "Malignant", "benign": "Not malignant", "unknown": "Unknown"}
NOT_STATED = "none"
_CATEGORIES = [(each, each) for each in ("0", *birads.SCORES)]
_DENSITIES = [(each, each) for each in "ABCD"]
_TURNS = {
    "": ("Leave as it is", Turn()),
    "mirror": ("Mirror left and right", Turn(flipped_horizontally=True)),
    "flip": ("Flip top and bottom", Turn(flipped_vertically=True)),
    "clockwise": ("Rotate clockwise", Turn(transposed=True, flipped_horizontally=True)),
    "anticlockwise": ("Rotate anticlockwise", Turn(transposed=True, flipped_vertically=True)),
}


def verdict(malignant: bool | None) -> str:
    return next(word for word, meaning in VERDICTS.items() if meaning is malignant)


class _NumbersFilter(django_filters.BaseInFilter, django_filters.NumberFilter):
    pass


class BreastFilter(django_filters.FilterSet):
    """The pages list the exams of the breasts that pass."""

    truth = django_filters.ChoiceFilter(
        choices=list(TRUTHS.items()), method="_by_truth", label="Truth", empty_label="Any"
    )
    birads = django_filters.ChoiceFilter(label="BI-RADS", method="_by_category", empty_label="Any")
    density = django_filters.ChoiceFilter(method="_by_category", empty_label="Any")
    vendor = django_filters.ChoiceFilter(label="Vendor", method="_by_vendor", empty_label="Any")
    images = django_filters.ChoiceFilter(
        label="Images",
        choices=[
            ("held", "Held for review"),
            ("tagged", "Tagged"),
            ("lesions", "With lesions"),
            ("incomplete", "Lacking CC or MLO"),
        ],
        method="_by_images",
        empty_label="Any",
    )
    exams = _NumbersFilter(field_name="exam", widget=forms.HiddenInput)

    def __init__(self, data: Any, breasts: QuerySet[Breast], vendors: list[str]) -> None:
        super().__init__(data, breasts)
        named = [(each, each) for each in vendors if each]
        for name, choices in {
            "birads": _CATEGORIES,
            "density": _DENSITIES,
            "vendor": named,
        }.items():
            self.filters[name].extra["choices"] = [*choices, (NOT_STATED, "Not stated")]

    def _by_truth(self, breasts: QuerySet, _: str, word: str) -> QuerySet:
        return breasts.filter(malignant=VERDICTS[word])

    def _by_category(self, breasts: QuerySet, field: str, value: str) -> QuerySet:
        return breasts.filter(**{field: "" if value == NOT_STATED else value})

    def _by_vendor(self, breasts: QuerySet, _: str, vendor: str) -> QuerySet:
        images = Image.objects.current().filter(manufacturer="" if vendor == NOT_STATED else vendor)
        return breasts.filter(pk__in=images.values("breast"))

    def _by_images(self, breasts: QuerySet, _: str, kind: str) -> QuerySet:
        images = Image.objects.current()
        if kind == "incomplete":
            standard = images.filter(view__in=STANDARD_VIEWS, is_held=False, tags=[]).order_by()
            counted = standard.values("breast").annotate(views=Count("view", distinct=True))
            return breasts.exclude(
                pk__in=counted.filter(views=len(STANDARD_VIEWS)).values("breast")
            )
        having = {
            "held": Q(is_held=True),
            "tagged": ~Q(tags=[]),
            "lesions": Q(lesions__isnull=False),
        }
        return breasts.filter(pk__in=images.filter(having[kind]).values("breast"))


class SiteForm(forms.Form):
    site = forms.CharField(
        max_length=100,
        required=False,
        help_text="The hospital or public source. Equal patient numbers in two datasets are "
        "treated as one person, for sampling and training, unless both name different sites.",
    )


class BiradsRuleForm(forms.Form):
    _UNDECIDED = [(word, TRUTHS[word]) for word in ("unknown", "malignant", "benign")]

    birads_cut = forms.ChoiceField(label="Malignant from BI-RADS", choices=CUT_CHOICES)
    birads_4 = forms.ChoiceField(
        label="A plain 4 is", choices=_UNDECIDED, help_text="When the cut is 4B or 4C."
    )
    birads_0 = forms.ChoiceField(label="BI-RADS 0 is", choices=_UNDECIDED)

    @staticmethod
    def initial_rule(cut: str, decided: Mapping[str, bool]) -> dict[str, str]:
        words = {f"birads_{each}": verdict(decided.get(each)) for each in birads.UNDECIDED}
        return {"birads_cut": cut or birads.DEFAULT_CUT, **words}

    def rule(self) -> tuple[str, dict[str, bool]]:
        given = self.cleaned_data
        meanings = {each: VERDICTS.get(given[f"birads_{each}"]) for each in birads.UNDECIDED}
        return given["birads_cut"], {
            key: each for key, each in meanings.items() if each is not None
        }


class ReasonForm(forms.Form):
    reason = forms.CharField(
        max_length=500, help_text="Kept in the audit trail, so name no patient."
    )

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["reason"] = self.fields.pop("reason")


class BreastForm(ReasonForm):
    truth = forms.ChoiceField(choices=list(TRUTHS.items()))
    truth_source = forms.ChoiceField(
        label="Based on", choices=[("", "Nothing"), *TruthSource.choices], required=False
    )
    birads = forms.ChoiceField(
        label="BI-RADS", choices=[("", "Not stated"), *_CATEGORIES], required=False
    )
    density = forms.ChoiceField(choices=[("", "Not stated"), *_DENSITIES], required=False)


class HangingForm(ReasonForm):
    side = forms.ChoiceField(
        choices=Side.choices,
        help_text="Another side mirrors the image. Truth stays with each breast, so check it too.",
    )
    view = forms.ChoiceField(
        choices=[*((view, view) for view in VIEWS), ("", "None")], required=False
    )
    turn = forms.ChoiceField(
        choices=[(key, name) for key, (name, _) in _TURNS.items()], required=False
    )

    def clean_turn(self) -> Turn:
        return _TURNS[self.cleaned_data["turn"]][1]


class ReviewForm(ReasonForm):
    is_held = forms.BooleanField(label="Hold it back from readers and models", required=False)
    tags = forms.MultipleChoiceField(
        choices=Tag.choices,
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text="Readers see a tagged image only if the protocol includes its tags.",
    )


class BlankingForm(ReasonForm):
    EDGES = ("left", "top", "right", "bottom")

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for edge in self.EDGES:
            self.fields[edge] = forms.FloatField(
                label=f"{edge.capitalize()} %", min_value=0, max_value=100
            )

    def edges(self) -> list[forms.BoundField]:
        return [self[edge] for edge in self.EDGES]

    def box(self) -> list[float]:
        return [self.cleaned_data[edge] / 100 for edge in self.EDGES]
