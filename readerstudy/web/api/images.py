"""Images and AI output as the viewer takes them, for the library and the reading room alike."""

from collections.abc import Sequence
from typing import Any

import imagecodecs
from django.core.files.storage import default_storage
from django.http import Http404, HttpResponse

from readerstudy.ai.models import AiModel, Prediction
from readerstudy.imaging.levels import LEVELS
from readerstudy.library.models import Image, Tag
from readerstudy.library.pixels import render

_PRIVATE = {"Cache-Control": "no-store"}
_THUMBNAIL_ROWS = 600


def describe_image(image: Image, address: str) -> dict[str, Any]:
    """Only what drawing needs: readers get this, so it must not say whose image it is."""
    return {
        "side": image.breast.side,
        "view": image.view,
        "note": ", ".join(str(Tag(tag).label) for tag in image.tags),
        "rows": image.rows,
        "columns": image.columns,
        "spacing_mm": image.spacing_mm,
        "breast_box": image.breast_box,
        "greyscale": image.greyscale,
        "levels": [f"{address}{level}/" for level in range(LEVELS)],
    }


def describe_assistance(
    model: AiModel, predictions: Sequence[Prediction], shows: Sequence[str]
) -> dict[str, Any]:
    """Only what `shows` names leaves the server."""
    has_scores = "score" in shows
    lowest = model.config.get("lowest_mark") if model.is_imported else None
    breasts = [
        {
            "side": each.breast.side,
            "failed": bool(each.failure),
            "is_of_exam": each.is_of_exam,
            "positive": each.positive if "label" in shows else None,
            "score": each.score if has_scores else None,
            "heatmaps": each.heatmaps if "heatmap" in shows else {},
            "marks": [
                mark if has_scores else mark | {"score": None}
                for mark in (each.marks if "marks" in shows else [])
                if None in (mark["score"], lowest) or mark["score"] >= lowest
            ],
        }
        for each in sorted(predictions, key=lambda each: each.breast.side != "R")
    ]
    return {"scale": model.scale, "breasts": breasts, "similar": []}


def level_response(image: Image, level: int) -> HttpResponse:
    if level >= LEVELS:
        raise Http404
    # Not a FileResponse, which would put the stored file's name in a header.
    with default_storage.open(image.level_path(level)) as file:
        headers = _PRIVATE | {"Content-Encoding": "gzip"}
        return HttpResponse(file.read(), "application/octet-stream", headers=headers)


def thumbnail_response(image: Image) -> HttpResponse:
    picture = imagecodecs.png_encode(render(image, _THUMBNAIL_ROWS), level=1)
    return HttpResponse(bytes(picture), "image/png", headers=_PRIVATE)
