"""A library exam for the viewer, with its lesions and any model's stored output."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from readerstudy.ai.catalogue import stored_predictions, visible_models
from readerstudy.library.datasets import visible_datasets
from readerstudy.library.models import Image
from readerstudy.library.pixels import standard_views
from readerstudy.studies.case_content import in_hanging_order
from readerstudy.web.access import signed_in, visible_exam
from readerstudy.web.api.images import describe_assistance, describe_image, level_response

_EVERYTHING = ("label", "score", "heatmap", "marks")


@api_view(["GET"])
def exam_images(request: Request, exam_id: int) -> Response:
    breasts = list(visible_exam(request, exam_id).breasts.prefetch_related("images__lesions"))
    images = in_hanging_order(
        image for breast in breasts for image in breast.images.all() if not image.is_superseded
    )
    inputs = [own for b in breasts if (own := list(standard_views(b.images.all()).values()))]
    chosen = {image for own in inputs for image in own}
    models = []
    for model in visible_models(signed_in(request)):
        if made := list(filter(None, stored_predictions(model, inputs))):
            output = describe_assistance(model, made, _EVERYTHING)
            models.append({"id": model.pk, "name": model.name, "output": output})
    described = [
        describe_image(image, reverse("api-image-level", args=[image.pk, 0]).removesuffix("0/"))
        | {"lesions": list(image.lesions.values("kind", "malignant", "box", "contour"))}
        for image in images
    ]
    for image, description in zip(images, described, strict=True):
        if image not in chosen and not image.tags:
            description["note"] = "held for review" if image.is_held else "not read by default"
    return Response({"images": described, "models": models})


@api_view(["GET"])
def image_level(request: Request, image_id: int, level: int) -> HttpResponse:
    visible = Image.objects.filter(dataset__in=visible_datasets(signed_in(request)))
    return level_response(get_object_or_404(visible, pk=image_id), level)
