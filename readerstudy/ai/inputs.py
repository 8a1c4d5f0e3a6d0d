"""The library's breasts as models take them."""

from collections.abc import Iterable, Sequence

from django.db.models import QuerySet

from inference import interface
from readerstudy.library.models import Breast, Dataset, Image
from readerstudy.library.pixels import STANDARD_VIEWS, render, standard_views

Input = Sequence[Image]
"""One breast's standard views."""


def labelled_breasts(datasets: Iterable[Dataset]) -> QuerySet[Breast]:
    readable = Image.objects.filter(view__in=STANDARD_VIEWS).values("breast")
    return Breast.objects.filter(
        exam__dataset__in=datasets, malignant__isnull=False, pk__in=readable
    )


def inputs_of(breasts: QuerySet[Breast]) -> list[Input]:
    """Breasts with no standard view are passed over."""
    with_images = breasts.select_related("exam__dataset").prefetch_related("images")
    views = (standard_views(breast.images.all()) for breast in with_images)
    return [list(own.values()) for own in views if own]


def patient_of(images: Input) -> int:
    return images[0].breast.exam.patient_id


def load_breast(images: Input, rows: int) -> interface.Breast:
    breast = images[0].breast
    views = {image.view: render(image, rows) for image in images}
    return interface.Breast(breast.side, views, breast.exam.age, breast.density)
