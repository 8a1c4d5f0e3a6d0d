"""An image's stored pixels."""

from collections.abc import Collection, Iterable

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from numpy.typing import NDArray

from readerstudy.imaging import levels
from readerstudy.imaging.greyscale import Greyscale
from readerstudy.library.models import Image

STANDARD_VIEWS = ("CC", "MLO")


def store_levels(image: Image, encoded: Iterable[bytes]) -> None:
    """Call before saving the row: a crash then leaves spare files, never a row without pixels."""
    for level, data in enumerate(encoded):
        default_storage.save(image.level_path(level), ContentFile(data))


def render(image: Image, at_least_rows: int) -> NDArray[np.uint8]:
    """The image as a reader first sees it, from the smallest level with a breast that tall."""
    _, top, _, bottom = image.breast_box
    fitting = [level for level in range(levels.LEVELS) if (bottom - top) >> level >= at_least_rows]
    level = max(fitting, default=0)
    with default_storage.open(image.level_path(level)) as file:
        pixels = levels.decode_level(
            file.read(), levels.level_shape(image.rows, image.columns, level)
        )
    return Greyscale.from_json(image.greyscale).render(pixels)


def readable_images(images: Iterable[Image], tags: Collection[str] = ()) -> list[Image]:
    """What readers are shown of one breast: an image per view, and any with only these tags."""
    in_order = sorted(images, key=lambda image: image.pk)
    by_view = {image.view: image for image in in_order if not image.tags}
    return [*by_view.values(), *(i for i in in_order if i.tags and set(i.tags) <= set(tags))]


def standard_views(images: Iterable[Image]) -> dict[str, Image]:
    """One breast's CC and MLO. Of repeated views the last imported wins, as a retake would."""
    return {i.view: i for i in readable_images(images) if i.view in STANDARD_VIEWS}
