from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django import forms
from pydantic import ValidationError

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.library.datasets import visible_datasets
from readerstudy.studies.candidates import Eligible
from readerstudy.studies.models import Study
from readerstudy.studies.protocol import Stratum, files
from readerstudy.studies.protocol.cases import ATTRIBUTES, DETAILS, MAX_STRATA, CaseList
from readerstudy.studies.roles import coordinated_studies
from readerstudy.web.forms.protocol import SectionForm


class StudyForm(forms.ModelForm):
    start = forms.ChoiceField(label="Start from", required=False)
    file = forms.FileField(
        label="Or from a protocol file", required=False, widget=forms.FileInput({"accept": ".toml"})
    )

    class Meta:
        model = Study
        fields = ["name"]

    def __init__(self, data: Any, uploads: Any, user: User) -> None:
        super().__init__(data, uploads)
        own = coordinated_studies(user)
        self._studies = {f"study-{study.pk}": study for study in own}
        self.fields["start"].choices = [  # type: ignore[attr-defined]
            ("", "The defaults: a crossover"),
            ("Presets", list(files.PRESETS.items())),
            *([("A copy of", [(key, s.name) for key, s in self._studies.items()])] if own else []),
        ]

    def clean_file(self) -> dict[str, Any]:
        if not (file := self.cleaned_data["file"]):
            return {}
        try:
            return files.read_settings(file.read(files.MAX_FILE_BYTES + 1))
        except InputError as error:
            raise forms.ValidationError(str(error)) from None

    @property
    def original(self) -> Study | None:
        return None if self.cleaned_data["file"] else self._studies.get(self.cleaned_data["start"])

    def settings(self) -> dict[str, Any]:
        if self.original:
            return dict(self.original.protocol)
        start = self.cleaned_data["start"]
        return self.cleaned_data["file"] or (files.preset_settings(start) if start else {})


class CasesForm(SectionForm):
    """The case settings, and a size for each row of a table of strata."""

    by = forms.MultipleChoiceField(
        label="Offer strata by", required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, data: Any, study: Study, user: User) -> None:
        super().__init__(data, CaseList, study, user)
        del self.fields["strata"]
        names = list(visible_datasets(user).values_list("name", flat=True))
        self.fields["datasets"].choices = [(name, name) for name in names]  # type: ignore[attr-defined]
        self.offer_attributes(data.getlist("by") if data else [])
        self.initial = {
            **self.initial,
            "datasets": study.protocol.datasets or names[: len(names) == 1],
            "by": [] if study.protocol.strata else ["truth"],
        }
        self._stored = study.protocol.strata

    def offer_attributes(self, extra: Sequence[str]) -> None:
        named = {name: name for name in sorted(set(extra) - set(DETAILS))}
        self.fields["by"].choices = ATTRIBUTES | named | ATTRIBUTES  # type: ignore[attr-defined]

    def sized_rows(self) -> list[tuple[Stratum, str]]:
        """The strata that have a size, and that size as it was typed."""
        if not self.is_bound:
            return [(each, f"{each.count or each.percent:g}") for each in self._stored]
        rows = zip(self.data.getlist("where"), self.data.getlist("size"), strict=False)  # type: ignore[attr-defined]
        try:
            return [
                (Stratum.model_validate_json(f'{{"count": 1, "where": {where}}}'), size)
                for where, size in rows
                if size.strip() not in ("", "0")
            ]
        except ValidationError:
            return []

    def table(self, eligible: Sequence[Eligible]) -> list[tuple[Stratum, str, int]]:
        """The sized strata and then those on offer, each with its number of eligible patients."""
        self.offer_attributes([name for each in eligible for name in each.attributes])
        by, people = self["by"].value() or [], defaultdict(set)
        for each in eligible if by else ():
            people[tuple(each.attributes.get(name, "") for name in by)].add(each.person)
        sized = [
            (stratum, size, len({e.person for e in eligible if stratum.admits(e.attributes)}))
            for stratum, size in self.sized_rows()
        ]
        offered = [
            (
                Stratum(where={n: (v,) for n, v in zip(by, values, strict=True)}, count=1),
                "",
                len(own),
            )
            for values, own in sorted(people.items())[:MAX_STRATA]
        ]
        taken = [stratum.where for stratum, _, _ in sized]
        return sized + [row for row in offered if row[0].where not in taken]

    def settings(self) -> dict[str, Any]:
        size = "percent" if self.cleaned_data.get("total") else "count"
        strata = [{"where": stratum.where, size: typed} for stratum, typed in self.sized_rows()]
        # The stored order of datasets is the fixed order of reading.
        known = list(self.initial["datasets"])
        datasets = sorted(
            self.cleaned_data["datasets"], key=lambda name: [*known, name].index(name)
        )
        return super().settings() | {"strata": strata, "datasets": datasets}


class DatasetNamesForm(forms.Form):
    """Which of the library's datasets each unknown name in a protocol stands for."""

    prefix = "names"

    def __init__(self, data: Any, study: Study, user: User) -> None:
        super().__init__(data)
        names = list(visible_datasets(user).values_list("name", flat=True))
        self.unknown = [name for name in study.protocol.datasets if name not in names]
        for at, name in enumerate(self.unknown):
            choices = [("", "Choose…"), *zip(names, names, strict=True)]
            self.fields[str(at)] = forms.ChoiceField(label=f"“{name}” is", choices=choices)

    def names(self) -> dict[str, str]:
        return {name: self.cleaned_data[str(at)] for at, name in enumerate(self.unknown)}
