"""mini-MIAS: `Info.txt` has a line per abnormality, and no headings."""

import re
from collections.abc import Sequence

from readerstudy.library.joining import Reference
from readerstudy.library.labels import Label, LabelSheet
from readerstudy.library.models import TruthSource
from readerstudy.library.outlines import Outline, circle, parse_kind
from readerstudy.library.sources import SourceFile

_LINE = re.compile(
    rb"mdb(?P<number>\d{3}) +(?P<tissue>[FGD]) +(?P<kind>[A-Z]{4})"
    rb"(?: +(?P<severity>[BM])(?: +(?P<x>\d+) +(?P<y>\d+) +(?P<radius>\d+))?)?"
)
_TISSUES = {b"F": "fatty", b"G": "fatty-glandular", b"D": "dense-glandular"}
_EDGE_PIXELS = 1024
_SPACING_MM = 0.2


def recognises(data: bytes) -> bool:
    return any(map(_LINE.match, data[:10_000].splitlines()))


def read(sheets: Sequence[SourceFile], files: Sequence[SourceFile]) -> LabelSheet:
    return LabelSheet(
        [
            _label(sheet.base_name, row, line)
            for sheet in sheets
            for row, text in enumerate(sheet.read().splitlines(), start=1)
            if (line := _LINE.match(text))
        ]
    )


def _label(sheet: str, row: int, line: re.Match[bytes]) -> Label:
    number, kind, malignant = int(line["number"]), line["kind"].decode(), line["severity"] == b"M"
    outlines = []
    if line["radius"]:
        # Its y counts from the bottom.
        points = circle(int(line["x"]), _EDGE_PIXELS - int(line["y"]), int(line["radius"]))
        outlines.append(Outline(parse_kind(kind), points, malignant=malignant))
    # A pair is one patient. The films' own markers make the odd one left; the README says right.
    # All were scanned from behind, and some breasts fill the film too fully to show their outline.
    patient, side = f"MIAS {(number + 1) // 2}", "L" if number % 2 else "R"
    return Label(
        sheet,
        row,
        Reference(file=f"mdb{number:03}", patient=patient, side=side, view="MLO"),
        source=TruthSource.SHEET,
        malignant=malignant,
        spacing_mm=_SPACING_MM,
        outlines=outlines,
        attributes={"tissue": _TISSUES[line["tissue"]], "abnormality": kind},
        is_finding=True,
        orientation=("P" if side == "L" else "A", "F"),
        frames=[(_EDGE_PIXELS, _EDGE_PIXELS)],
    )
