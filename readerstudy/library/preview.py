"""How an upload's sheets are understood, to be checked before anything is written."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from evaluation.errors import InputError
from evaluation.tables import Columns, sheet_names
from readerstudy.library import columns, pathology
from readerstudy.library.changes import judge
from readerstudy.library.choices import Choices
from readerstudy.library.datasets import merged_birads_rule
from readerstudy.library.importing import plan_changes
from readerstudy.library.labels import Label, LabelSheet
from readerstudy.library.matching import FileMatches
from readerstudy.library.models import Dataset, TruthSource, Upload
from readerstudy.library.sheets import layout_of, tables_among
from readerstudy.library.sources import SourceFile
from readerstudy.library.staging import LABELS, PATHOLOGY, Staging
from readerstudy.library.uploads import read_staged_sheets

_EXAMPLES, _SAMPLE_ROWS = 3, 8
_PICTURES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".pgm")
# Joining holds the whole dataset in memory, which beyond this is work for a worker.
_MOST_IMAGES_REHEARSED = 20_000


@dataclass(frozen=True)
class Column:
    heading: str
    role: str
    examples: list[str]
    may_identify: bool


@dataclass
class Mapped:
    """One sheet's columns. It lacks whatever a problem kept from being read."""

    sheet_names: list[str] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    diagnoses: list[str] = field(default_factory=list)


@dataclass
class Preview:
    choices: Choices
    labels: Mapped | None
    """None also for a public dataset's own file, whose columns are fixed."""
    pathology: Mapped | None
    problem: str = ""
    files: int = 0
    unlabelled_pictures: int = 0
    """Files that have no header, and no sheet to say whose they are."""
    tables: list[str] = field(default_factory=list)
    """Among the files, when there is no label sheet."""
    uses_birads: bool = False
    has_lesions: bool = False
    truths: Mapping[str, int] = field(default_factory=dict)
    sample: list[tuple[Label, bool | None]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def preview_upload(upload: Upload) -> Preview:
    staging = Staging(upload)
    choices = staging.choices
    preview = Preview(choices, *map_sheets(upload))
    try:
        files = staging.files()
        preview.files = len(files)
        sheet, biopsies = read_staged_sheets(staging, files)
        if not (files or sheet or biopsies):
            raise InputError("Nothing has been uploaded.")
        if not sheet:
            preview.tables = [file.name for file in tables_among(files)]
            preview.unlabelled_pictures = sum(f.name.casefold().endswith(_PICTURES) for f in files)
        sheet, dataset = sheet or LabelSheet([]), Dataset.objects.get(pk=upload.dataset_id)
        preview.uses_birads = any(
            each.source == TruthSource.BIRADS and each.birads for each in sheet.labels
        )
        dataset.birads_cut, dataset.birads_choices = merged_birads_rule(dataset, sheet)
    except InputError as problem:
        preview.problem = str(problem)
        return preview
    graded = {label.place for label in sheet.labels if label.is_graded}
    shown = [label for label in sheet.labels if label.is_graded or label.place not in graded]
    truths = [_truth(dataset, label) for label in shown]
    counts = Counter(truths)
    preview.truths = {"malignant": counts[True], "other": counts[False], "unknown": counts[None]}
    preview.sample = list(zip(shown[:_SAMPLE_ROWS], truths, strict=False))
    preview.has_lesions = any(label.outlines for label in sheet.labels)
    # The mapping's own notes would repeat what the page shows.
    preview.notes = [] if preview.labels else list(sheet.notes)
    if files:
        # Which rows fit new images shows only once their headers have been read.
        preview.notes += _name_files(files, sheet)
    elif dataset.images.count() <= _MOST_IMAGES_REHEARSED:
        preview.notes += plan_changes(dataset, sheet, biopsies).notes
    else:
        preview.notes.append("For a dataset this large, only the report lists conflicts.")
    return preview


def map_sheets(upload: Upload) -> tuple[Mapped | None, Mapped | None]:
    staging = Staging(upload)
    labels, biopsies, choices = staging.sheet(LABELS), staging.sheet(PATHOLOGY), staging.choices
    own, other = None, None
    if labels and not layout_of(labels):
        own = _map(labels.read(), columns.LABEL_COLUMNS, choices.columns, choices.sheet)
    if biopsies:
        data = biopsies.read()
        other = _map(data, pathology.COLUMNS, choices.pathology_columns, choices.pathology_sheet)
        with suppress(InputError):
            other.diagnoses = pathology.list_diagnoses(pathology.read_table(data, choices)[0])
    return own, other


def _map(data: bytes, known: Columns, chosen: Mapping[str, str], sheet: str) -> Mapped:
    mapped = Mapped()
    # Choices that contradict each other must still be shown, or nobody could mend them.
    for tried in (chosen, dict.fromkeys(chosen, columns.IGNORE)):
        with suppress(InputError):
            mapped.sheet_names = sheet_names(data)
            table, roles = columns.map_columns(data, known, tried, sheet)
            for heading, role in roles.items():
                cells = table.cells[role if role in known else columns.extra(heading)]
                examples = list(cells[cells != ""].unique()[:_EXAMPLES])
                is_risky = role not in known and columns.may_identify(table, heading)
                mapped.columns.append(
                    Column(heading, chosen.get(heading, role), examples, is_risky)
                )
            break
    return mapped


def _truth(dataset: Dataset, label: Label) -> bool | None:
    return judge(dataset, label.birads) if label.source == TruthSource.BIRADS else label.malignant


def _name_files(files: list[SourceFile], sheet: LabelSheet) -> list[str]:
    if not any(label.reference.file for label in sheet.labels):
        return []
    named = FileMatches([file.path for file in files], sheet.labels).labels.by_path
    return [
        f"Files that a row names by their path: {len(named):,} of {len(files):,}. "
        "The others go by their DICOM headers."
    ]
