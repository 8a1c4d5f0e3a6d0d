"""Reading a label sheet: a row per image file, or a row per breast."""

import math
import re
from dataclasses import dataclass

from evaluation import birads, truth
from evaluation.errors import InputError
from evaluation.tables import Table, plain, read_table
from readerstudy.imaging.scan import parse_side, parse_view
from readerstudy.library.models import TruthSource

COLUMNS = {
    "file": ("file", "file name", "file path", "path", "image", "image file", "image id"),
    "patient": ("patient", "patient id", "subject", "subject id", "MRN"),
    "exam": (
        "exam",
        "exam id",
        "study id",
        "study",
        "accession",
        "exam date",
        "exam month",
        "study date",
    ),
    "side": ("side", "laterality", "left or right", "breast"),
    "view": ("view", "view position", "projection"),
    "truth": ("truth", "pathology", "malignant", "cancer", "diagnosis", "label"),
    "birads": ("BI-RADS", "breast BI-RADS", "BI-RADS category", "assessment"),
    "density": ("density", "breast density", "ACR"),
    "age": ("age", "patient age"),
}
MAX_ROWS = 1_000_000
_OLDEST = 130


@dataclass(frozen=True)
class Label:
    """One row. Text is empty, and anything else None, where the sheet says nothing."""

    row: int
    file: str
    patient: str
    exam: str
    side: str
    view: str
    birads: str
    density: str
    age: int | None
    malignant: bool | None


@dataclass(frozen=True)
class LabelSheet:
    labels: list[Label]
    names_files: bool
    truth_source: str
    birads_cut: str
    """Empty unless the truth comes from BI-RADS."""
    notes: list[str]


def read_label_sheet(data: bytes, birads_cut: str) -> LabelSheet:
    """Truth comes from a truth column if there is one, and otherwise from BI-RADS at the cut."""
    table = read_table(data, COLUMNS)
    if len(table.cells) > MAX_ROWS:
        raise InputError(f"The label sheet is above the limit of {MAX_ROWS:,} rows.")
    if "file" not in table and not ("patient" in table and "side" in table):
        raise InputError("The label sheet needs a “file” column, or “patient” and “side” columns.")
    if "exam" in table and (named := table.cells["exam"] != "").any():
        # Merged cells leave blanks, which would pool the views of different exams.
        subject = "file" if "file" in table else "patient"
        table.refuse(~named & (table.cells[subject] != ""), "exam", "does not say which exam it is")
    parsers = {"side": parse_side, "view": parse_view, "birads": birads.parse, "density": _density}
    texts = [
        [value or "" for value in table.parse(column, parsers.get(column, str))]
        for column in ("file", "patient", "exam", "side", "view", "birads", "density")
    ]
    if "truth" in table:
        truths = list(table.parse("truth", truth.parse))
    else:
        truths = list(
            table.parse("birads", lambda text: birads.reaches(birads.parse(text), birads_cut))
        )
    rows = zip(table.cells.index, *texts, _ages(table), truths, strict=True)
    labels = [Label(*row) for row in rows]
    return LabelSheet(
        labels=labels,
        names_files="file" in table,
        truth_source=_truth_source(table),
        birads_cut=birads_cut if "birads" in table and "truth" not in table else "",
        notes=_notes(table, labels, birads_cut),
    )


def _truth_source(table: Table) -> str:
    if "truth" not in table:
        return TruthSource.BIRADS
    return (
        TruthSource.PATHOLOGY
        if plain(table.headings["truth"]) == "pathology"
        else TruthSource.SHEET
    )


def _notes(table: Table, labels: list[Label], birads_cut: str) -> list[str]:
    used = ", ".join(f"{name} from “{heading}”" for name, heading in table.headings.items())
    notes = [f"Read {used}."]
    if unused := list(filter(None, table.unused_headings)):
        notes.append(f"Columns not used: {', '.join(unused)}.")
    if "truth" not in table and "birads" in table:
        notes.append(f"Truth is from BI-RADS: {birads_cut} and above counts as malignant.")
        if undecided := sum(bool(each.birads) and each.malignant is None for each in labels):
            notes.append(f"Rows whose BI-RADS 0 or plain 4 leaves the truth unknown: {undecided}.")
    return notes


def _density(text: str) -> str:
    match = re.fullmatch(r"(?:DENSITY|ACR)?\s*([A-D]|[0-4])(?:[.,]0+)?", text.upper())
    if not match:
        raise ValueError("is not a breast density: use A to D, or 1 to 4")
    return {"0": "", "1": "A", "2": "B", "3": "C", "4": "D"}.get(match[1], match[1])


def _ages(table: Table) -> list[int | None]:
    ages = table.numbers("age", other=_age_with_unit)
    if "age" in table:
        table.refuse((ages < 0) | (ages > _OLDEST), "age", "is not an age in years")
    return [None if math.isnan(age) else int(age) for age in ages]


def _age_with_unit(text: str) -> float:
    if match := re.fullmatch(r"(\d+)\s*Y", text.upper()):
        return float(match[1])
    raise ValueError("is not an age in years")
