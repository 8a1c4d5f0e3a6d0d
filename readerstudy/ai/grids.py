"""Heatmaps as a prediction stores them."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def encode_heatmap(values: NDArray, box: Sequence[float]) -> dict[str, Any]:
    """`values` run from 0 to 1."""
    rows, columns = values.shape
    text = base64.b64encode(np.rint(255 * values).astype(np.uint8).tobytes()).decode()
    return {"rows": rows, "columns": columns, "values": text, "box": list(box)}


def peak(heatmap: dict[str, Any]) -> tuple[float, float] | None:
    """The centre of the hottest cell, in fractions of the image. A flat map has none."""
    values = np.frombuffer(base64.b64decode(heatmap["values"]), np.uint8)
    if values.min() == values.max():
        return None
    row, column = divmod(int(values.argmax()), heatmap["columns"])
    left, top, right, bottom = heatmap["box"]
    return (
        left + (column + 0.5) / heatmap["columns"] * (right - left),
        top + (row + 0.5) / heatmap["rows"] * (bottom - top),
    )
