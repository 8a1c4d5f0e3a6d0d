"""INbreast: a row per image. The patient is in the file's name, and contours in a file each."""

import plistlib
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat
from xml.parsers.expat import ExpatError

import numpy as np

from evaluation import birads
from evaluation.errors import InputError
from evaluation.tables import read_table
from readerstudy.library.joining import read_references
from readerstudy.library.labels import LabelSheet, build_labels, parse_density
from readerstudy.library.layouts.tables import has_columns, headed
from readerstudy.library.models import TruthSource
from readerstudy.library.outlines import Outline, parse_kind
from readerstudy.library.sources import SourceFile

_COLUMNS = headed(
    removed="Patient ID",
    side="Laterality",
    view="View",
    exam="Acquisition date",
    file="File Name",
    density="ACR",
    birads="Bi-Rads",
)
_FINDINGS = headed(
    mass="Mass", calcification="Micros", distortion="Distortion", asymmetry="Asymmetry"
)
_IMAGE_NAME = re.compile(r"(\d+)_([0-9a-f]+)_MG_[LR]_[A-Z]+_ANON\.\w+", re.IGNORECASE)
_ORIGINAL_SIZES = ((2560, 3328), (3328, 4084))
_SPACING_MM = 0.07


def recognises(data: bytes) -> bool:
    # A hospital might use these headings too, but not this word for every patient.
    return has_columns(data, _COLUMNS) and any(
        read_table(data, _COLUMNS).cells["removed"] == "removed"
    )


def read(sheets: Sequence[SourceFile], files: Sequence[SourceFile]) -> LabelSheet:
    # The workbook holds what the CSV file does, and the findings too.
    sheet = max(sheets, key=lambda each: each.name.casefold().endswith(".xls"))
    table = read_table(sheet.read(), {**_COLUMNS, **_FINDINGS})
    # The workbook ends in a row of totals.
    table = table.where(table.cells["file"] != "")
    images = {name[1]: name for file in files if (name := _IMAGE_NAME.fullmatch(file.base_name))}
    contours = {
        file.base_name.removesuffix(".xml"): file for file in files if "AllXML/" in file.path
    }
    flags = table.cells[[name for name in _FINDINGS if name in table]]
    rows = read_references(table)
    labels = build_labels(
        sheet.base_name,
        table,
        reference=[
            replace(row, file=name[0], patient=name[2]) if (name := images.get(row.file)) else row
            for row in rows
        ],
        other_name=[row.file for row in rows],
        source=repeat(TruthSource.BIRADS),
        birads=table.parse("birads", birads.parse).fillna(""),
        density=table.parse("density", parse_density).fillna(""),
        spacing_mm=repeat(_SPACING_MM),
        frames=repeat(_ORIGINAL_SIZES),
        outlines=[_contours(contours[row.file]) if row.file in contours else [] for row in rows],
        attributes=[
            {name: "yes" for name, mark in own.items() if mark} for _, own in flags.iterrows()
        ],
        # Its BI-RADS is of an image, and a finding may show in one view only.
        is_finding=repeat(True),
    )
    return LabelSheet(labels, used_files={file.path for file in contours.values()})


def _contours(file: SourceFile) -> list[Outline]:
    """Single calcifications are marked as points, which become boxes of no size."""
    try:
        return [
            Outline(parse_kind(region.get("Name", "")), np.array(points))
            for image in plistlib.loads(file.read())["Images"]
            for region in image["ROIs"]
            if (points := [_point(text) for text in region["Point_px"]])
        ]
    except (ExpatError, AttributeError, LookupError, TypeError, ValueError):
        raise InputError(f"{file.base_name} is not a readable INbreast contour file.") from None


def _point(text: str) -> tuple[float, float]:
    x, y = map(float, text.strip("()").split(","))
    if not np.isfinite([x, y]).all():
        raise ValueError(text)
    return x, y
