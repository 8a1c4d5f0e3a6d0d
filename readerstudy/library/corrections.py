"""Correcting the library, always with a reason. An image is superseded, never altered."""

import uuid
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import asdict
from functools import partial
from math import ceil, floor

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from numpy.typing import NDArray

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.audit.models import record
from readerstudy.imaging.hanging import Turn
from readerstudy.imaging.levels import build_levels, encode_level
from readerstudy.library.identity import patient_pseudonym
from readerstudy.library.joining import bounds
from readerstudy.library.models import Breast, Dataset, Exam, Image, Lesion, Patient
from readerstudy.library.pixels import erase_levels, read_level, store_levels
from readerstudy.library.usage import is_used, refuse_if_used

_NO_TURN = Turn()


@transaction.atomic
def correct_breast(
    breast: Breast,
    *,
    malignant: bool | None,
    truth_source: str,
    birads: str,
    density: str,
    reason: str,
    actor: User,
) -> None:
    """Launched studies keep their own copy of the truth."""
    if malignant is not None and not truth_source:
        raise InputError("Say what the truth is based on.")
    stored = Breast.objects.select_for_update().filter(pk=breast.pk)
    old = dict(stored.values("malignant", "truth_source", "birads", "density").get())
    stays_unknown = malignant is None and old["malignant"] is None
    source = old["truth_source"] if stays_unknown else "" if malignant is None else truth_source
    truth = {"malignant": malignant, "truth_source": source}
    new = {**truth, "birads": birads, "density": density}
    _record(actor, "corrected a breast", breast.exam, old, new, reason, side=breast.side)
    stored.update(**new)
    if any(old[name] != value for name, value in truth.items()):
        stored.update(is_corrected=True)
    if malignant is False:
        lesions = Lesion.objects.filter(image__breast=breast, malignant=True)
        lesions.update(malignant=False, birads="")


def correct_image(
    image: Image, side: str, view: str, turn: Turn = _NO_TURN, *, reason: str, actor: User
) -> Image:
    """Another side mirrors the image too, so that its chest wall hangs the standard way."""
    if not (view or image.tags):
        raise InputError("Only a tagged image may have no view.")
    old = {"side": image.breast.side, "view": image.view, "turned": False}
    new = {"side": side, "view": view, "turned": turn != _NO_TURN}
    _check_change(old, new, reason)
    turn = turn.then(Turn(flipped_horizontally=side != image.breast.side))
    successor = _successor(image, turn.apply(read_level(image, 0)), turn)
    successor.view = view
    with transaction.atomic():
        successor.breast, _ = Breast.objects.get_or_create(exam=image.breast.exam, side=side)
        _supersede(image, successor, turn)
        _record(
            actor, "corrected an image", image.breast.exam, old, new, reason, image=successor.pk
        )
    return successor


def blank_region(image: Image, box: Sequence[float], *, reason: str, actor: User) -> Image:
    """`box` is left, top, right and bottom, as fractions. Unused earlier versions are erased."""
    left, top, right, bottom = box
    if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
        raise InputError("Mark a region within the image.")
    old, new = {"blanked": None}, {"blanked": list(box)}
    _check_change(old, new, reason)
    pixels = read_level(image, 0)
    rows = slice(floor(top * image.rows), ceil(bottom * image.rows))
    pixels[rows, floor(left * image.columns) : ceil(right * image.columns)] = 0
    successor, exam = _successor(image, pixels, _NO_TURN), image.breast.exam
    with transaction.atomic():
        _supersede(image, successor, _NO_TURN)
        _record(actor, "blanked a region", exam, old, new, reason, image=successor.pk)
        if not is_used(image.dataset, Exam.objects.filter(pk=exam.pk)):
            delete_images(earlier_versions(successor))
    return successor


@transaction.atomic
def review_image(
    image: Image, tags: Collection[str], is_held: bool, *, reason: str, actor: User
) -> None:
    """Decide who may be shown it from now on."""
    if not (tags or image.view):
        raise InputError("Give the image a view before you remove its last tag.")
    old = {"tags": sorted(image.tags), "is_held": image.is_held}
    new = {"tags": sorted(tags), "is_held": is_held}
    _record(actor, "reviewed an image", image.breast.exam, old, new, reason, image=image.pk)
    _update_current(image, **new)


@transaction.atomic
def change_site(dataset: Dataset, site: str, actor: User) -> None:
    """Its patients become those of that site, which may already have some of them."""
    dataset = Dataset.objects.select_for_update().get(pk=dataset.pk)
    if (site := site.strip()) == dataset.site:
        return
    refuse_if_used(dataset, "its site cannot change")
    record(actor, "changed the site", dataset, old=dataset.site, new=site)
    dataset.site = site
    dataset.save(update_fields=["site"])
    for before in list(Patient.objects.filter(exams__dataset=dataset).distinct()):
        after, _ = Patient.objects.get_or_create(
            pseudonym=patient_pseudonym(dataset, before.record_key),
            defaults={"record_key": before.record_key},
        )
        dataset.exams.filter(patient=before).update(patient=after)
    Patient.objects.filter(exams=None).delete()


def current_version(image: Image) -> Image:
    """The image itself, or what corrections have made of it."""
    return Image.objects.current().get(dataset=image.dataset_id, pixel_hash=image.pixel_hash)


def earlier_versions(image: Image) -> QuerySet[Image]:
    return image.dataset.images.filter(pixel_hash=image.pixel_hash, version__lt=image.version)


def delete_images(images: QuerySet[Image]) -> None:
    """Their files go once the transaction has committed."""
    for image in images.only("folder"):
        transaction.on_commit(partial(erase_levels, image))
    images.only("pk").delete()


def _successor(image: Image, pixels: NDArray[np.uint16], turn: Turn) -> Image:
    """With its pixels stored, but not its row."""
    successor = copy(image)
    successor.pk, successor._state.adding = None, True
    successor.folder, successor.version = uuid.uuid4(), image.version + 1
    successor.rows, successor.columns = pixels.shape
    successor.turn = asdict(Turn(**image.turn).then(turn))
    corners = turn.move(np.reshape(image.breast_box, (2, 2)) / (image.columns, image.rows))
    successor.breast_box = bounds(np.rint(corners * pixels.shape[::-1]).astype(int))
    store_levels(successor, map(encode_level, build_levels(np.ascontiguousarray(pixels))))
    return successor


def _supersede(image: Image, successor: Image, turn: Turn) -> None:
    try:
        _update_current(image, is_superseded=True)
    except InputError:
        erase_levels(successor)
        raise
    successor.save()
    for lesion in image.lesions.all():
        lesion.pk, lesion.image = None, successor
        lesion.box = bounds(turn.move(np.reshape(lesion.box, (2, 2))).round(6))
        lesion.contour = turn.move(np.reshape(lesion.contour, (-1, 2))).round(6).tolist()
        lesion.save()


def _update_current(image: Image, **fields: object) -> None:
    if not Image.objects.current().filter(pk=image.pk).update(**fields):
        raise InputError("Somebody has corrected this image meanwhile. Look at it again.")


def _check_change(old: dict, new: dict, reason: str) -> None:
    if not reason.strip():
        raise InputError("Give a reason for the correction.")
    if old == new:
        raise InputError("That changes nothing.")


def _record(
    actor: User, action: str, exam: Exam, old: dict, new: dict, reason: str, **details: object
) -> None:
    _check_change(old, new, reason)
    changed = [name for name in new if old[name] != new[name]]
    old, new = ({name: each[name] for name in changed} for each in (old, new))
    record(actor, action, exam, old=old, new=new, reason=reason.strip(), **details)
