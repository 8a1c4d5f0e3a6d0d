"""Deciding whose image a file is, from its header and its rows in the label sheet."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from evaluation.errors import InputError
from readerstudy.imaging.scan import Scan
from readerstudy.library.labels import Label

_EXTENSION = re.compile(r"\.(dcm|dicom|png|jpe?g|tiff?|pgm)$")
# CBIS-DDSM gives every view a patient and a study of its own.
_CBIS_DDSM_VIEW = re.compile(r"(?:Mass|Calc)-(?:Test|Training)_(P_\d+)_(?:LEFT|RIGHT)_(?:CC|MLO)")


@dataclass(frozen=True)
class Identity:
    patient: str
    exam: str
    side: str
    view: str


class FileMatches:
    """A row names a file if their paths end alike, whatever the letter case or extension."""

    def __init__(self, names: Iterable[str], labels: Sequence[Label]) -> None:
        # Two paths end alike if either is a tail of the other.
        by_path, by_tail = defaultdict(list), defaultdict(list)
        for name in names:
            path, *tails = _tails(name)
            by_path[path].append(name)
            for tail in tails:
                by_tail[tail].append(name)

        self._labels: dict[str, list[Label]] = defaultdict(list)
        self._ambiguous: dict[str, int] = {}
        self.unmatched_rows: list[int] = []
        for label in labels:
            path, *tails = _tails(label.file)
            longest_own = next((by_path[tail] for tail in tails if tail in by_path), [])
            named = by_path.get(path) or by_tail.get(path) or longest_own
            if len(named) == 1:
                self._labels[named[0]].append(label)
            elif named:
                self._ambiguous |= dict.fromkeys(named, label.row)
            else:
                self.unmatched_rows.append(label.row)

    def labels(self, name: str) -> list[Label]:
        if row := self._ambiguous.get(name):
            raise InputError(f"Row {row} of the label sheet fits several files: add the folder.")
        return self._labels.get(name, [])


def _tails(path: str) -> list[str]:
    """The whole path, then each shorter ending of it."""
    folded = unicodedata.normalize("NFC", path).casefold().replace("\\", "/")
    parts = [part for part in _EXTENSION.sub("", folded).split("/") if part not in ("", ".")]
    return ["/".join(parts[at:]) for at in range(len(parts))] or [""]


def identify(scan: Scan, labels: Sequence[Label]) -> Identity:
    """The sheet may rename a patient or exam, but may not contradict the header's side or view."""
    patient, exam = scan.patient_id, scan.exam_id
    if view_of := _CBIS_DDSM_VIEW.fullmatch(patient):
        patient, exam = view_of[1], ""

    def agreed(field: str, *from_header: str) -> str:
        values = {
            value.casefold(): value
            for value in (*from_header, *(getattr(label, field) for label in labels))
            if value
        }
        if len(values) > 1:
            rows = ", ".join(str(label.row) for label in labels)
            raise InputError(f"Its header and label sheet rows ({rows}) disagree on the {field}.")
        return next(iter(values.values()), "")

    identity = Identity(
        patient=agreed("patient") or patient,
        exam=agreed("exam") or exam,
        side=agreed("side", scan.side),
        view=agreed("view", scan.view),
    )
    for field in ("patient", "side", "view"):
        if not getattr(identity, field):
            raise InputError(f"Neither its header nor a label sheet gives its {field}.")
    return identity
