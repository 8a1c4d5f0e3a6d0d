"""Which stored files the database relies on, and whether they are all there and whole."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial
from typing import IO

from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.utils import timezone

from readerstudy.ai.blobs import digests_by_path, sha256_of
from readerstudy.ai.models import AiModel, Blob
from readerstudy.imaging.levels import LEVELS
from readerstudy.library.models import Image
from readerstudy.library.pixels import checksum
from readerstudy.operations.models import Installation

Check = Callable[[IO[bytes]], bool]
_MODEL_DOCUMENTS = ("model.json", "README.md")
# A younger file may belong to a row that is about to be saved.
_SETTLED = timedelta(days=1)


def image_files(images: QuerySet[Image]) -> dict[str, Check]:
    return {
        image.level_path(level): partial(_has_checksum, image.checksums[level])
        for image in images.only("folder", "checksums").iterator()
        for level in range(LEVELS)
    }


def needed_files() -> dict[str, Check]:
    """By path. Checkpoints and caches are left out, since training can make them again."""
    folders = AiModel.objects.exclude(folder="").values_list("folder", flat=True)
    return (
        image_files(Image.objects.all())
        | {path: partial(_has_digest, digest) for path, digest in digests_by_path().items()}
        | {f"{folder}/{name}": _has_content for folder in folders for name in _MODEL_DOCUMENTS}
        | {each.marker_path: _has_content for each in Installation.objects.all()}
    )


def fault_in(path: str, check: Check) -> str:
    """`missing`, `damaged`, or nothing."""
    try:
        with default_storage.open(path) as file:
            return "" if check(file) else "damaged"
    except FileNotFoundError:
        return "missing"


def erase_spare_files() -> int:
    """Those that a killed process stored without living to save their row."""
    # Files older than this database are not its to judge.
    since, until = Installation.objects.get().created_at, timezone.now() - _SETTLED
    known = {*needed_files(), *Blob.objects.values_list("path", flat=True)}
    spare = [
        path
        for folder in {"images", "models"} & set(default_storage.listdir("")[0])
        for path in _walk(folder)
        if path not in known and since < default_storage.get_modified_time(path) < until
    ]
    for path in spare:
        default_storage.delete(path)
    return len(spare)


def _walk(folder: str) -> Iterator[str]:
    folders, files = default_storage.listdir(folder)
    yield from (f"{folder}/{name}" for name in files)
    for name in folders:
        yield from _walk(f"{folder}/{name}")


def _has_checksum(expected: int, file: IO[bytes]) -> bool:
    return checksum(file.read()) == expected


def _has_digest(digest: str, file: IO[bytes]) -> bool:
    return sha256_of(file) == digest


def _has_content(file: IO[bytes]) -> bool:
    return bool(file.read(1))
