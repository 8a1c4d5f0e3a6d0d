"""Images as the viewer takes them, for the library and the reading room alike."""

from collections.abc import Iterable
from typing import Any

from django.core.files.storage import default_storage
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from readerstudy.imaging.levels import LEVELS
from readerstudy.library.datasets import visible_datasets
from readerstudy.library.models import Image
from readerstudy.web.access import signed_in, visible_exam


def in_hanging_order(images: Iterable[Image]) -> list[Image]:
    return sorted(
        images, key=lambda i: (i.view != "CC", i.view != "MLO", i.view, i.breast.side != "R", i.pk)
    )


def describe_image(image: Image, route: str, *arguments: object) -> dict[str, Any]:
    """Only what drawing needs: readers get this, so it must not say whose image it is."""
    return {
        "side": image.breast.side,
        "view": image.view,
        "rows": image.rows,
        "columns": image.columns,
        "spacing_mm": image.spacing_mm,
        "breast_box": image.breast_box,
        "greyscale": image.greyscale,
        "levels": [reverse(route, args=[*arguments, level]) for level in range(LEVELS)],
    }


def level_response(image: Image, level: int) -> HttpResponse:
    if level >= LEVELS:
        raise Http404
    # Not a FileResponse, which would put the stored file's name in a header.
    with default_storage.open(image.level_path(level)) as file:
        headers = {"Content-Encoding": "gzip", "Cache-Control": "no-store"}
        return HttpResponse(file.read(), "application/octet-stream", headers=headers)


@api_view(["GET"])
def exam_images(request: Request, exam_id: int) -> Response:
    images = Image.objects.filter(breast__exam=visible_exam(request, exam_id))
    ordered = in_hanging_order(images.select_related("breast"))
    return Response([describe_image(image, "api-image-level", image.pk) for image in ordered])


@api_view(["GET"])
def image_level(request: Request, image_id: int, level: int) -> HttpResponse:
    visible = Image.objects.filter(dataset__in=visible_datasets(signed_in(request)))
    return level_response(get_object_or_404(visible, pk=image_id), level)
