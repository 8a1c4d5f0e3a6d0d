"""CMMD: a row per biopsied breast. The other breast has none, and stays unknown."""

from collections.abc import Sequence
from itertools import repeat

from evaluation import truth
from evaluation.tables import read_table
from readerstudy.library.joining import read_references
from readerstudy.library.labels import LabelSheet, build_labels, read_ages, read_attributes
from readerstudy.library.layouts.tables import has_columns, headed
from readerstudy.library.models import TruthSource
from readerstudy.library.sources import SourceFile

_COLUMNS = headed(
    patient="ID1",
    side="LeftRight",
    age="Age",
    abnormality="abnormality",
    truth="classification",
    subtype="subtype",
)


def recognises(data: bytes) -> bool:
    return has_columns(data, _COLUMNS)


def read(sheets: Sequence[SourceFile], files: Sequence[SourceFile]) -> LabelSheet:
    labels = []
    for sheet in sheets:
        table = read_table(sheet.read(), _COLUMNS)
        labels += build_labels(
            sheet.base_name,
            table,
            reference=read_references(table),
            source=repeat(TruthSource.PATHOLOGY),
            malignant=table.parse("truth", truth.parse),
            age=read_ages(table),
            attributes=read_attributes(table, {name: name for name in ("abnormality", "subtype")}),
        )
    return LabelSheet(labels)
