"""CBIS-DDSM: a row per lesion and view. Its paths are not the download's, but hold series UIDs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat

from evaluation import birads, truth
from evaluation.tables import read_table
from readerstudy.library.joining import read_references
from readerstudy.library.labels import (
    Label,
    LabelSheet,
    build_labels,
    parse_density,
    read_attributes,
)
from readerstudy.library.layouts.tables import has_columns, headed
from readerstudy.library.matching import CBIS_DDSM_EXAM
from readerstudy.library.models import TruthSource
from readerstudy.library.outlines import Outline, parse_kind
from readerstudy.library.sources import SourceFile

_COLUMNS = headed(
    patient="patient_id",
    density="breast density",
    side="left or right breast",
    view="image view",
    abnormality="abnormality type",
    birads="assessment",
    pathology="pathology",
    subtlety="subtlety",
    image="image file path",
    crop="cropped image file path",
    mask="ROI mask file path",
)


def recognises(data: bytes) -> bool:
    return has_columns(data, _COLUMNS)


def read(sheets: Sequence[SourceFile], files: Sequence[SourceFile]) -> LabelSheet:
    labels = [label for sheet in sheets for label in _read_one(sheet)]
    splits = defaultdict(set)
    for label in labels:
        splits[label.reference.patient].add(label.attributes["split"])
    in_both = {patient for patient, own in splits.items() if len(own) > 1}
    labels = [
        replace(label, attributes={**label.attributes, "split": "both"})
        if label.reference.patient in in_both
        else label
        for label in labels
    ]
    note = f"Patients in both published splits, whose split is “both”: {len(in_both)}."
    return LabelSheet(labels, [note] if in_both else [])


def _read_one(sheet: SourceFile) -> list[Label]:
    table = read_table(sheet.read(), _COLUMNS)
    cells, truths = table.cells, table.parse("pathology", truth.parse)
    images, crops, masks = (table.parse(column, _series) for column in ("image", "crop", "mask"))
    attributes = read_attributes(table, {name: name for name in ("abnormality", "subtlety")})
    for own, path in zip(attributes, cells["image"], strict=True):
        own["split"] = "test" if "-Test_" in path else "training"
    return build_labels(
        sheet.base_name,
        table,
        reference=[
            replace(row, file=series, exam=CBIS_DDSM_EXAM)
            for row, series in zip(read_references(table), images, strict=True)
        ],
        # Nobody biopsied what was not called back.
        source=[
            TruthSource.SHEET if "CALLBACK" in text else TruthSource.PATHOLOGY
            for text in cells["pathology"]
        ],
        malignant=truths,
        birads=table.parse("birads", birads.parse).fillna(""),
        density=table.parse("density", parse_density).fillna(""),
        # Either column may name the mask, and only the pixels tell it from the crop.
        outlines=[
            [Outline(parse_kind(kind), masks=(mask, crop), is_single=True, malignant=malignant)]
            for kind, mask, crop, malignant in zip(
                cells["abnormality"], masks, crops, truths, strict=True
            )
        ],
        attributes=attributes,
        is_finding=repeat(True),
    )


def _series(path: str) -> str:
    if len(parts := path.split("/")) != 4:
        raise ValueError("is not a path of subject, study, series and file")
    return parts[2]
