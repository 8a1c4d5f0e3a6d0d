"""AI output as a sheet, or as JSON with the same names."""

import io
import json
import math
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image as Picture

from evaluation.errors import InputError
from evaluation.tables import plain, read_table
from readerstudy.ai.outputs.findings import Finding
from readerstudy.library.columns import MAX_ROWS, check_references
from readerstudy.library.joining import REFERENCE_COLUMNS, read_references
from readerstudy.library.outlines import BOX, OUTLINE_COLUMNS, read_outlines
from readerstudy.library.sources import SourceFile

_COLUMNS = {
    **REFERENCE_COLUMNS,
    **{name: headings for name, headings in OUTLINE_COLUMNS.items() if name != "mask"},
    "lesion type": (*OUTLINE_COLUMNS["lesion type"], "kind", "type"),
    "score": (
        "score", "AI score", "probability", "confidence", "malignancy score", "abnormality score",
        "prediction",
    ),
    "heatmap": ("heatmap", "heatmap file"),
    "status": ("status",),
}  # fmt: skip
_HAS_FAILED = {
    **dict.fromkeys(("ok", "done", "success", "succeeded", "processed", "completed"), False),
    **dict.fromkeys(("failed", "failure", "error", "notprocessed", "rejected"), True),
}
_HEATMAP_CELLS = 128


def read_sheet(name: str, data: bytes, pictures: Mapping[str, SourceFile]) -> list[Finding]:
    """`pictures` are the files that a heatmap column may name, by lower-case base name."""
    table = read_table(data, _COLUMNS)
    if len(table.rows) > MAX_ROWS:
        raise InputError(f"The sheet is above the limit of {MAX_ROWS:,} rows.")
    check_references(table)
    outlines = [own[0] if own else None for own in read_outlines(table)]
    if "score" not in table and not any(outlines):
        raise InputError("The sheet needs a “score” column, or marks.")
    if "score" not in table and (unread := [each for each in table.unused_headings if each]):
        raise InputError(
            f"With no “score” column, each mark counts as the highest score. If “{unread[0]}” or "
            "another column holds the scores, head it “score”; otherwise remove it."
        )
    return [
        Finding(
            f"Row {row} of {name}",
            reference,
            score=None if math.isnan(score) else score,
            outline=outline,
            heatmap=heatmap,
            is_clear=has_failed is False,
            has_failed=bool(has_failed),
        )
        for row, reference, score, outline, heatmap, has_failed in zip(
            table.rows,
            read_references(table),
            table.numbers("score"),
            outlines,
            table.parse("heatmap", lambda text: _heatmap(text, pictures)),
            table.parse("status", _has_failed),
            strict=True,
        )
    ]


def read_json(name: str, data: bytes, pictures: Mapping[str, SourceFile]) -> list[Finding]:
    """A list of objects, alone or under `findings`. The first is a sheet's row 2."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"It is not valid JSON: {error}.") from None
    items = document.get("findings") if isinstance(document, dict) else document
    if not (isinstance(items, list) and items and all(isinstance(each, dict) for each in items)):
        raise InputError("It must hold a list of objects, alone or under “findings”.")
    sheet = pd.DataFrame(map(_as_row, items), dtype=object).to_csv(index=False)
    return read_sheet(name, sheet.encode(errors="replace"), pictures)


def _as_row(item: dict[str, Any]) -> dict[str, Any]:
    row = {plain(name): value for name, value in item.items()}
    if "bbox" in row:
        raise InputError("“bbox” has several meanings. Give “box”: left, top, right and bottom.")
    if box := row.pop("box", None):
        if not isinstance(box, list) or len(box) != len(BOX):
            raise InputError("A box is four numbers: left, top, right and bottom.")
        row |= zip(BOX, box, strict=True)
    return {
        name: json.dumps(value).replace('"', "") if isinstance(value, list) else value
        for name, value in row.items()
        if value not in (None, [])
    }


def _has_failed(text: str) -> bool:
    if plain(text) not in _HAS_FAILED:
        raise ValueError("is not a status: use “ok” or “failed”")
    return _HAS_FAILED[plain(text)]


def _heatmap(text: str, pictures: Mapping[str, SourceFile]) -> NDArray:
    grid = _grid(text) if text.startswith("[") else _picture(text, pictures)
    if (shrink := _HEATMAP_CELLS / max(grid.shape)) >= 1:
        return grid
    size = [math.ceil(side * shrink) for side in grid.shape[::-1]]
    return cv2.resize(grid, size, interpolation=cv2.INTER_AREA)


def _grid(text: str) -> NDArray:
    problem = "is not a heatmap: give rows of numbers from 0 to 1"
    try:
        grid = np.array(json.loads(text), dtype=np.float32)
    except (ValueError, TypeError):
        raise ValueError(problem) from None
    if grid.ndim != 2 or not grid.size or not ((grid >= 0) & (grid <= 1)).all():
        raise ValueError(problem)
    return grid


def _picture(path: str, pictures: Mapping[str, SourceFile]) -> NDArray:
    name = PurePosixPath(path.replace("\\", "/")).name.casefold()
    if name not in pictures:
        raise ValueError("names a picture that was not given, or was given twice")
    try:
        picture = Picture.open(io.BytesIO(pictures[name].read()), formats=["PNG"])
        pixels = np.array(picture)
    except (OSError, Picture.DecompressionBombError):
        raise ValueError("is not a readable PNG") from None
    if picture.mode not in ("L", "I;16"):
        raise ValueError("is not a grey PNG of 8 or 16 bits: colours cannot be read as values")
    return pixels.astype(np.float32) / np.iinfo(pixels.dtype).max
