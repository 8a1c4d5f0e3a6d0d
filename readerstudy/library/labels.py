"""Reading a label sheet: a row per image, breast, exam or lesion."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, repeat
from typing import Any

from evaluation import birads, truth
from evaluation.tables import Table, plain
from readerstudy.library import columns
from readerstudy.library.choices import Choices
from readerstudy.library.joining import Reference, read_references
from readerstudy.library.models import TruthSource
from readerstudy.library.outlines import Outline, read_outlines

_OLDEST = 130
_COARSEST_MM = 2
_ROWS_LISTED = 10
_SOURCES = {
    "pathology": TruthSource.PATHOLOGY,
    "histology": TruthSource.PATHOLOGY,
    "biopsy": TruthSource.PATHOLOGY,
    "followup": TruthSource.FOLLOW_UP,
}


@dataclass(frozen=True, slots=True, eq=False)
class Label:
    """One row. Text is empty, and anything else None, where the sheet says nothing."""

    sheet: str
    row: int
    reference: Reference
    source: str = ""
    """Of the truth. When it is BI-RADS, the dataset's cut decides and `malignant` is None."""
    malignant: bool | None = None
    birads: str = ""
    density: str = ""
    age: int | None = None
    spacing_mm: float | None = None
    outlines: Sequence[Outline] = ()
    attributes: Mapping[str, str] = field(default_factory=dict)
    is_finding: bool = False
    """It describes one finding, so the worst of a breast's rows counts."""
    frames: Sequence[tuple[float, float]] = ()
    """The widths and heights that outlines and spacing may refer to, if not the file's own."""
    orientation: tuple[str, str] | None = None
    """As DICOM's PatientOrientation, for a file that states none."""
    other_name: str = ""
    """Another name by which later sheets know the file."""

    @property
    def place(self) -> tuple[str, int]:
        """A row with a column for each breast gives several labels."""
        return self.sheet, self.row

    @property
    def is_graded(self) -> bool:
        return self.malignant is not None or bool(self.birads)

    def frame(self, width: int, height: int) -> tuple[float, float]:
        """The size that a file of this shape had when the row was written."""
        sizes = self.frames or [(width, height)]
        return min(sizes, key=lambda size: abs(size[0] / size[1] - width / height))

    def spacing_of(self, width: int, height: int) -> float | None:
        """In millimetres, for a file of this size, which may have been scaled since."""
        return self.spacing_mm and self.spacing_mm * self.frame(width, height)[1] / height


@dataclass
class LabelSheet:
    labels: list[Label]
    notes: list[str] = field(default_factory=list)
    used_files: set[str] = field(default_factory=set)
    """Paths among the import's files that were read as labels."""
    birads_cut: str = ""
    """Empty leaves the dataset's own."""
    birads_choices: Mapping[str, bool] = field(default_factory=dict)


def read_label_sheet(
    data: bytes, birads_cut: str = "", choices: Choices | None = None, name: str = ""
) -> LabelSheet:
    """Truth comes from a truth column if there is one, and otherwise from BI-RADS."""
    choices = choices or Choices()
    table, roles = columns.map_columns(data, columns.LABEL_COLUMNS, choices.columns, choices.sheet)
    columns.check_references(table)
    verdicts = _read_verdicts(table, {role: role for role in ("truth", "birads", "density")})
    truths, categories = verdicts["malignant"], verdicts["birads"]
    outlines = [
        [each.judged(choices.lesions_are_malignant or malignant, category) for each in own]
        for own, malignant, category in zip(
            read_outlines(table),
            truths,
            [""] * len(truths) if _has_truth(table) else categories,
            strict=True,
        )
    ]
    kept = [heading for heading, role in roles.items() if role == columns.ATTRIBUTE]
    labels = build_labels(
        name,
        table,
        reference=read_references(table),
        **verdicts,
        age=read_ages(table),
        spacing_mm=_spacings(table),
        outlines=outlines,
        attributes=read_attributes(table, {heading: columns.extra(heading) for heading in kept}),
        is_finding=repeat(choices.worst_wins or any(outlines)),
    )
    if columns.sided_columns(table):
        labels = list(_with_each_breast(table, labels))
    return LabelSheet(labels, columns.describe(table, roles), set(), birads_cut, choices.birads)


def _read_verdicts(table: Table, column_of: Mapping[str, str]) -> dict[str, list[Any]]:
    """A value for each row, by field of a label."""
    return {
        "source": _sources(table, column_of["truth"]),
        "malignant": list(table.parse(column_of["truth"], truth.parse)),
        "birads": list(table.parse(column_of["birads"], birads.parse).fillna("")),
        "density": list(table.parse(column_of["density"], parse_density).fillna("")),
    }


def _with_each_breast(table: Table, rows: Sequence[Label]) -> Iterator[Label]:
    """Each row's label, and then one for each breast whose own columns say something."""
    verdicts = {side: _read_verdicts(table, own) for side, own in columns.SIDED_ROLES.items()}
    for at, row in enumerate(rows):
        breasts = [
            replace(
                row,
                reference=replace(row.reference, side=side, view=""),
                outlines=(),
                **{name: values[at] for name, values in own.items()},
            )
            for side, own in verdicts.items()
            if side == row.reference.side or not row.reference.file
        ]
        breasts = [each for each in breasts if each.is_graded or each.density]
        yield row if row.reference.side else _unexplained(row, breasts)
        yield from breasts


def _unexplained(exam: Label, breasts: Sequence[Label]) -> Label:
    """Without a finding that one of its breasts accounts for. A negative holds for both."""
    if exam.malignant and any(each.malignant for each in breasts):
        exam = replace(exam, malignant=None)
    if exam.birads != "1" and any(each.birads == exam.birads for each in breasts):
        exam = replace(exam, birads="")
    return exam


def build_labels(sheet: str, table: Table, **fields: Iterable[Any]) -> list[Label]:
    """A label for each row, from the values of each of its fields."""
    return [
        Label(sheet, row, **dict(zip(fields, values, strict=True)))
        for row, *values in zip(table.rows, *fields.values(), strict=False)
    ]


def name_rows(labels: Iterable[Label]) -> str:
    """Such as “2, 3 of labels.csv”, for a sentence that says “rows” first."""
    parts = []
    places = sorted({label.place for label in labels})
    for sheet, own in groupby(places, key=lambda place: place[0]):
        rows = [str(row) for _, row in own]
        listed = ", ".join(rows[:_ROWS_LISTED]) + (", …" if len(rows) > _ROWS_LISTED else "")
        parts.append(f"{listed} of {sheet}" if sheet else listed)
    return " and ".join(parts)


def read_attributes(table: Table, column_by_name: Mapping[str, str]) -> list[dict[str, str]]:
    texts = {name: list(table.parse(column, str)) for name, column in column_by_name.items()}
    return [
        {name: own[at] for name, own in texts.items() if own[at]} for at in range(len(table.rows))
    ]


def parse_density(text: str) -> str:
    match = re.fullmatch(r"(?:DENSITY|ACR|TYPE)?[\s-]*([A-D]|[0-4])(?:[.,]0+)?", text.upper())
    if not match:
        raise ValueError("is not a breast density: use A to D, or 1 to 4")
    return {"0": "", "1": "A", "2": "B", "3": "C", "4": "D"}.get(match[1], match[1])


def read_ages(table: Table) -> list[int | None]:
    ages = table.numbers("age", other=_age_with_unit)
    table.refuse((ages < 0) | (ages > _OLDEST), "age", "is not an age in years")
    return [None if math.isnan(age) else int(age) for age in ages]


def _age_with_unit(text: str) -> float:
    if match := re.fullmatch(r"(\d+)\s*(y|yrs?|years?)", text.casefold()):
        return float(match[1])
    raise ValueError("is not an age in years")


def _spacings(table: Table) -> list[float | None]:
    spacings = table.numbers("spacing")
    table.refuse((spacings <= 0) | (spacings > _COARSEST_MM), "spacing", "is not a pixel’s mm")
    return [None if math.isnan(spacing) else spacing for spacing in spacings]


def _has_truth(table: Table) -> bool:
    return "truth" in table or any(own["truth"] in table for own in columns.SIDED_ROLES.values())


def _sources(table: Table, column: str) -> list[str]:
    if not _has_truth(table):
        return [TruthSource.BIRADS] * len(table.rows)
    heading = columns.without_side(table.headings.get(column, ""))
    by_heading = _SOURCES.get(heading, TruthSource.SHEET)
    return [source or by_heading for source in table.parse("source", _parse_source)]


def _parse_source(text: str) -> str:
    if source := _SOURCES.get(plain(text)):
        return source
    raise ValueError("is not a source of truth: use “pathology” or “follow-up”")
