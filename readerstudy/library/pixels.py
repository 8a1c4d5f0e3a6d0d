"""An image's stored pixels."""

from collections.abc import Collection, Iterable

import cv2
import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from isal import isal_zlib
from numpy.typing import NDArray

from readerstudy.imaging import levels
from readerstudy.imaging.greyscale import Greyscale
from readerstudy.library.models import Image

STANDARD_VIEWS = ("CC", "MLO")


def store_levels(image: Image, encoded: Iterable[bytes]) -> None:
    """Call before saving the row: a crash then leaves spare files, never a row without pixels."""
    image.checksums = []
    for level, data in enumerate(encoded):
        default_storage.save(image.level_path(level), ContentFile(data))
        image.checksums.append(checksum(data))


def checksum(data: bytes) -> int:
    return isal_zlib.crc32(data)


def erase_levels(image: Image) -> None:
    for level in range(levels.LEVELS):
        default_storage.delete(image.level_path(level))


def read_level(image: Image, level: int) -> NDArray[np.uint16]:
    shape = levels.level_shape(image.rows, image.columns, level)
    with default_storage.open(image.level_path(level)) as file:
        return levels.decode_level(file.read(), shape)


def render(image: Image, at_least_rows: int) -> NDArray[np.uint8]:
    """The image as a reader first sees it, from the smallest level with a breast that tall."""
    _, top, _, bottom = image.breast_box
    fitting = [level for level in range(levels.LEVELS) if (bottom - top) >> level >= at_least_rows]
    return Greyscale.from_json(image.greyscale).render(read_level(image, max(fitting, default=0)))


def picture(image: Image, rows: int) -> bytes:
    """A JPEG at most that tall, for pages that need no viewer."""
    grey = render(image, rows)
    if (scale := rows / len(grey)) < 1:
        grey = np.asarray(cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
    return cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes()


def readable_images(images: Iterable[Image], tags: Collection[str] = ()) -> list[Image]:
    """What readers are shown of one breast: an image per view, and any with only these tags.

    Of repeated views the last acquired wins, as a retake would, and then the last imported. A
    Secondary Capture beside the scanner's own images may be anybody's screenshot, so it never does.
    """
    usable = [image for image in images if not (image.is_held or image.is_superseded)]
    usable.sort(key=lambda image: (image.acquired_seconds, image.pk))
    untagged = [image for image in usable if not image.tags]
    by_view = {i.view: i for i in [each for each in untagged if not each.is_capture] or untagged}
    return [*by_view.values(), *(i for i in usable if i.tags and set(i.tags) <= set(tags))]


def standard_views(images: Iterable[Image]) -> dict[str, Image]:
    """One breast's readable CC and MLO, in that order."""
    by_view = {image.view: image for image in readable_images(images)}
    return {view: by_view[view] for view in STANDARD_VIEWS if view in by_view}
