"""Reading a label sheet: a row per image, breast, exam or lesion."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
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
_SIDE = re.compile("^(left|right|l|r)(breast)?|(left|right|l|r)(breast)?$")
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
    def has_findings(self) -> bool:
        return self.malignant is not None or bool(self.birads or self.density or self.outlines)

    def frame(self, width: int, height: int) -> tuple[float, float]:
        """The size that a file of this shape had when the row was written."""
        sizes = self.frames or [(width, height)]
        return min(sizes, key=lambda size: abs(size[0] / size[1] - width / height))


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
    references = read_references(table)
    kept = [heading for heading, role in roles.items() if role == columns.ATTRIBUTE]
    attributes = read_attributes(table, {heading: columns.extra(heading) for heading in kept})
    has_truth = "truth" in table or columns.sided_columns(table, "truth")
    sides = [each.side for each in references]
    truths, categories, densities = _read_verdicts(table, sides)
    outlines = [
        [each.judged(choices.lesions_are_malignant or malignant, category) for each in own]
        for own, malignant, category in zip(
            read_outlines(table),
            truths,
            [""] * len(truths) if has_truth else categories,
            strict=True,
        )
    ]
    labels = build_labels(
        name,
        table,
        reference=references,
        source=_sources(table) if has_truth else repeat(TruthSource.BIRADS),
        malignant=truths,
        birads=categories,
        density=densities,
        age=read_ages(table),
        spacing_mm=_spacings(table),
        outlines=outlines,
        attributes=attributes,
        is_finding=repeat(choices.worst_wins or any(outlines)),
    )
    if columns.sided_columns(table):
        labels = list(_split_by_side(table, labels))
    return LabelSheet(labels, columns.describe(table, roles), set(), birads_cut, choices.birads)


def _read_verdicts(
    table: Table, sides: Sequence[str], *, sided_only: bool = False
) -> tuple[list[Any], list[str], list[str]]:
    """Each row's truth, BI-RADS and density, from its side's own column if there is one."""

    def read(role: str, parser: Callable[[str], Any]) -> list[Any]:
        if not (sided_only or columns.sided_columns(table, role)):
            return list(table.parse(role, parser))
        own = {side: list(table.parse(c, parser)) for side, c in columns.SIDED_ROLES[role].items()}
        return [own[side][at] if side else None for at, side in enumerate(sides)]

    categories, densities = read("birads", birads.parse), read("density", parse_density)
    return read("truth", truth.parse), [c or "" for c in categories], [d or "" for d in densities]


def _split_by_side(table: Table, labels: Sequence[Label]) -> Iterator[Label]:
    """A row of no side gives a label for each breast. What it says of the exam stays apart."""
    by_side = {side: _read_verdicts(table, side * len(labels), sided_only=True) for side in "RL"}
    for at, label in enumerate(labels):
        breasts = [
            replace(
                label,
                reference=replace(label.reference, side=side),
                malignant=truths[at],
                birads=categories[at],
                density=densities[at],
                outlines=(),
            )
            for side, (truths, categories, densities) in by_side.items()
        ]
        breasts = [each for each in breasts if each.has_findings and not label.reference.side]
        if label.has_findings or not breasts:
            yield label
        yield from breasts


def build_labels(sheet: str, table: Table, **fields: Iterable[Any]) -> list[Label]:
    """A label for each row, from the values of each of its fields."""
    return [
        Label(sheet, row, **dict(zip(fields, values, strict=True)))
        for row, *values in zip(table.rows, *fields.values(), strict=False)
    ]


def name_rows(labels: Iterable[Label]) -> str:
    """Such as “2, 3 of labels.csv”, for a sentence that says “rows” first."""
    parts = []
    places = sorted({(label.sheet, label.row) for label in labels})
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


def _sources(table: Table) -> list[str]:
    column, *_ = columns.sided_columns(table, "truth") or ["truth"]
    by_heading = _SOURCES.get(_SIDE.sub("", plain(table.headings[column])), TruthSource.SHEET)
    return [source or by_heading for source in table.parse("source", _parse_source)]


def _parse_source(text: str) -> str:
    if source := _SOURCES.get(plain(text)):
        return source
    raise ValueError("is not a source of truth: use “pathology” or “follow-up”")
