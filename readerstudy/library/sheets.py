"""Finding an import's labels: in the sheets that were given, or in a public dataset's own."""

from collections.abc import Sequence

from evaluation.errors import InputError
from readerstudy.library.choices import Choices
from readerstudy.library.labels import LabelSheet, read_label_sheet
from readerstudy.library.layouts import LAYOUTS, Layout
from readerstudy.library.sources import SourceFile

_TABLE_EXTENSIONS = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_MOST_TABLES_TRIED = 100


def is_table(file: SourceFile) -> bool:
    return file.name.casefold().endswith(_TABLE_EXTENSIONS)


def tables_among(files: Sequence[SourceFile]) -> list[SourceFile]:
    """Those nearest the top of the folder."""
    lying = [file for file in files if is_table(file) or file.base_name.casefold() == "info.txt"]
    return sorted(lying, key=lambda file: (file.name.count("/"), file.name))[:_MOST_TABLES_TRIED]


def layout_of(file: SourceFile) -> Layout | None:
    try:
        data = file.read()
        return next((layout for layout in LAYOUTS if layout.recognises(data)), None)
    except InputError:
        return None


def read_sheets(
    given: Sequence[SourceFile], files: Sequence[SourceFile], choices: Choices
) -> LabelSheet | None:
    """With no sheet given, any public dataset's label files among `files` are read."""
    layouts = [(file, layout_of(file)) for file in given or tables_among(files)]
    parts = [_read_own(file, choices) for file, layout in layouts if given and not layout]
    for layout in LAYOUTS:
        if own := [file for file, found in layouts if found is layout]:
            part = layout.read(own, files)
            part.notes.insert(0, f"Read as {layout.name}, from its own label files.")
            part.used_files.update(file.path for file in own)
            parts.append(part)
    if not parts:
        return None
    return LabelSheet(
        labels=[label for part in parts for label in part.labels],
        notes=[note for part in parts for note in part.notes],
        used_files={path for part in parts for path in part.used_files},
        birads_cut=choices.birads_cut,
        birads_choices=choices.birads,
    )


def _read_own(file: SourceFile, choices: Choices) -> LabelSheet:
    data = file.read()
    try:
        return read_label_sheet(data, choices=choices, name=file.base_name)
    except InputError as problem:
        raise InputError(f"{file.base_name or 'Label sheet'}: {problem}") from None
