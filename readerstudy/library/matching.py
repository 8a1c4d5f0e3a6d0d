"""Deciding whose image a file is, from its header and its rows in the label sheet."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Generic, TypeVar

from evaluation.errors import InputError
from readerstudy.imaging.scan import Header, Identifiers
from readerstudy.library.joining import keys_offered, keys_sought
from readerstudy.library.labels import Label, name_rows

T = TypeVar("T")

# CBIS-DDSM gives every view a patient and a study of its own.
CBIS_DDSM_EXAM = "DDSM"
_CBIS_DDSM_VIEW = re.compile(r"(?:Mass|Calc)-(?:Test|Training)_(P_\d+)_(?:LEFT|RIGHT)_(?:CC|MLO)")


@dataclass(frozen=True)
class Identity:
    patient: str
    exam: str
    side: str
    view: str


class _Named(Generic[T]):
    """Things that each name a file, by the end of its path or else by a UID in its header."""

    def __init__(self, paths: Iterable[str], names: Sequence[tuple[str, T]]) -> None:
        by_key = defaultdict(list)
        for path in paths if names else ():
            for key in keys_offered(path):
                by_key[key].append(path)
        self.by_path: dict[str, list[T]] = defaultdict(list)
        self.by_uid: dict[str, list[T]] = defaultdict(list)
        self._ambiguous: set[str] = set()
        for name, thing in names:
            named = next((by_key[key] for key in keys_sought(name) if key in by_key), [])
            if len(named) > 1:
                suffix = PurePosixPath(name).suffix.casefold()
                named = [path for path in named if path.casefold().endswith(suffix)] or named
            if len(named) == 1:
                self.by_path[named[0]].append(thing)
            elif named:
                self._ambiguous.update(named)
            else:
                self.by_uid[name].append(thing)

    def of(self, path: str, header: Identifiers) -> list[T]:
        if path in self._ambiguous:
            raise InputError("Its name in the label sheet fits several files: add the folder.")
        uids = {header.sop_uid, header.series_uid}
        return self.by_path.get(path, []) + [
            each for uid in uids for each in self.by_uid.get(uid, [])
        ]


class FileMatches:
    """Which rows name each of an import's files, as their image or as a lesion's mask."""

    def __init__(self, paths: Sequence[str], labels: Sequence[Label]) -> None:
        masks = {name for label in labels for each in label.outlines for name in each.masks}
        self.masks = _Named(paths, [(name, name) for name in masks])
        # A mask often has its image's name, in another folder.
        self.labels = _Named(
            (path for path in paths if path not in self.masks.by_path),
            [(each.reference.file, each) for each in labels if each.reference.file],
        )


def identify(header: Header, labels: Sequence[Label]) -> Identity:
    """The sheet may rename a patient or exam, but may not contradict the header's side or view."""
    patient, exam = header.identifiers.patient, header.identifiers.study_uid
    if view_of := _CBIS_DDSM_VIEW.fullmatch(patient):
        patient, exam = view_of[1], CBIS_DDSM_EXAM

    def agreed(field: str, from_header: str = "") -> str:
        said = (from_header, *(getattr(label.reference, field) for label in labels))
        values = {str(value).casefold(): str(value) for value in said if value}
        if len(values) > 1:
            rows = name_rows(labels)
            raise InputError(f"Its header and label sheet rows ({rows}) disagree on the {field}.")
        return next(iter(values.values()), "")

    return Identity(
        patient=agreed("patient") or patient,
        exam=agreed("exam") or exam or agreed("accession") or agreed("date"),
        side=agreed("side", header.side),
        view=agreed("view", header.view),
    )
