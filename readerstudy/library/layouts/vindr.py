"""VinDr-Mammo: a row per image, and another file with a row per finding. It has no pathology."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat

from evaluation import birads
from evaluation.tables import read_table
from readerstudy.library.joining import read_references
from readerstudy.library.labels import LabelSheet, build_labels, parse_density, read_attributes
from readerstudy.library.layouts.tables import has_columns, headed
from readerstudy.library.models import TruthSource
from readerstudy.library.outlines import BOX, OUTLINE_COLUMNS, read_outlines
from readerstudy.library.sources import SourceFile

_IN_BOTH_FILES = headed(
    exam="study_id",
    series="series_id",
    file="image_id",
    side="laterality",
    view="view_position",
    height="height",
    width="width",
    birads="breast_birads",
    density="breast_density",
    split="split",
)
_IN_FINDINGS = {
    **{name: OUTLINE_COLUMNS[name] for name in BOX},
    "lesion type": ("finding_categories",),
    "finding": ("finding_birads",),
}


def recognises(data: bytes) -> bool:
    return has_columns(data, _IN_BOTH_FILES)


def read(sheets: Sequence[SourceFile], files: Sequence[SourceFile]) -> LabelSheet:
    labels = []
    for sheet in sheets:
        table = read_table(sheet.read(), {**_IN_BOTH_FILES, **_IN_FINDINGS})
        findings = zip(read_outlines(table), table.parse("finding", birads.parse), strict=True)
        sizes = zip(table.numbers("width"), table.numbers("height"), strict=True)
        labels += build_labels(
            sheet.base_name,
            table,
            # It names no patients, so each study stands for one.
            reference=[replace(row, patient=row.exam) for row in read_references(table)],
            source=repeat(TruthSource.BIRADS),
            birads=table.parse("birads", birads.parse).fillna(""),
            density=table.parse("density", parse_density).fillna(""),
            outlines=[
                [each.judged(None, category or "") for each in own] for own, category in findings
            ],
            frames=[(size,) for size in sizes],
            attributes=read_attributes(table, {"split": "split"}),
        )
    return LabelSheet(labels)
