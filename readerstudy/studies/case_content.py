"""A case's images and truth, as the library has them now."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import Prefetch, QuerySet

from readerstudy.library.models import Breast, Exam, Image
from readerstudy.library.pixels import STANDARD_VIEWS, readable_images


def with_images(exams: QuerySet[Exam]) -> QuerySet[Exam]:
    images = Image.objects.defer("greyscale", "turn", "breast_box", "aliases", "checksums")
    return exams.prefetch_related(Prefetch("breasts__images", images), "breasts__images__lesions")


def _breasts_of(exam: Exam, side: str) -> list[Breast]:
    return [breast for breast in exam.breasts.all() if side in ("", breast.side)]


def in_hanging_order(images: Iterable[Image]) -> list[Image]:
    """Pairs of right and left: CC, MLO, other views, and then tagged images."""
    return sorted(
        images,
        key=lambda i: (i.tags, i.view != "CC", i.view != "MLO", i.view, i.breast.side != "R", i.pk),
    )


def shown_images(exam: Exam, side: str, tags: Sequence[str] = ()) -> list[Image]:
    """The CC and MLO views, and any kinds of extra image that `tags` names."""
    breasts = _breasts_of(exam, side)
    return in_hanging_order(
        image
        for breast in breasts
        for image in readable_images(breast.images.all(), tags)
        if image.tags or image.view in STANDARD_VIEWS or "other_views" in tags
    )


def library_truth(exam: Exam, side: str, images: Sequence[Image]) -> dict[str, Any]:
    """What the library now says of a case with these images, in the form of `Case.drawn_truth`."""
    sides = {breast.side: breast.malignant for breast in _breasts_of(exam, side)}
    lesions = [
        {
            "place": place,
            "side": image.breast.side,
            "kind": lesion.kind,
            "box": lesion.box,
            "contour": lesion.contour,
        }
        for place, image in enumerate(images)
        for lesion in sorted(image.lesions.all(), key=lambda lesion: lesion.box)
        if sides.get(image.breast.side) and lesion.malignant is not False
    ]
    return {"sides": sides, "lesions": lesions}
