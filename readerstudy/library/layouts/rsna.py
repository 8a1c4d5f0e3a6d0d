"""RSNA Screening Mammography: a row per image, and one exam a patient."""

from collections.abc import Sequence
from dataclasses import replace

from evaluation import truth
from evaluation.tables import read_table
from readerstudy.library.joining import identifier, read_references
from readerstudy.library.labels import (
    LabelSheet,
    build_labels,
    parse_density,
    read_ages,
    read_attributes,
)
from readerstudy.library.layouts.tables import has_columns, headed
from readerstudy.library.models import TruthSource
from readerstudy.library.sources import SourceFile

_IN_BOTH_FILES = headed(
    patient="patient_id",
    file="image_id",
    side="laterality",
    view="view",
    age="age",
    site="site_id",
    machine="machine_id",
    implant="implant",
)
_IN_TRAINING = headed(
    truth="cancer",
    biopsy="biopsy",
    invasive="invasive",
    outcome="BIRADS",
    density="density",
    difficult="difficult_negative_case",
)
_ATTRIBUTES = ("site", "machine", "implant", "biopsy", "invasive", "difficult")
# Despite its heading, that column is no BI-RADS category.
_OUTCOMES = {"0": "recalled", "1": "negative for cancer", "2": "normal"}


def recognises(data: bytes) -> bool:
    return has_columns(data, _IN_BOTH_FILES)


def read(sheets: Sequence[SourceFile], files: Sequence[SourceFile]) -> LabelSheet:
    labels = []
    for sheet in sheets:
        table = read_table(sheet.read(), {**_IN_BOTH_FILES, **_IN_TRAINING})
        attributes = read_attributes(table, {name: name for name in _ATTRIBUTES})
        outcomes = table.parse("outcome", lambda text: _OUTCOMES.get(identifier(text)))
        for own, outcome in zip(attributes, outcomes, strict=True):
            own["split"] = "training" if "truth" in table else "test"
            if outcome:
                own["screening outcome"] = outcome
        labels += build_labels(
            sheet.base_name,
            table,
            reference=[replace(row, exam=row.patient) for row in read_references(table)],
            source=[
                TruthSource.PATHOLOGY if is_biopsied else TruthSource.SHEET
                for is_biopsied in table.parse("biopsy", truth.parse)
            ],
            malignant=table.parse("truth", truth.parse),
            density=table.parse("density", parse_density).fillna(""),
            age=read_ages(table),
            attributes=attributes,
        )
    note = "Its BIRADS column is no BI-RADS category, and is kept as “screening outcome”."
    return LabelSheet(labels, [note])
