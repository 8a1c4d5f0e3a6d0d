"""Weights, checkpoints and cached arrays, which workers reach without a shared disk."""

import hashlib
import shutil
import uuid
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from readerstudy.ai.models import Blob
from readerstudy.jobs.running import Claim

CACHE, WEIGHTS = "cache", "weights"


@dataclass(frozen=True)
class JobStore:
    """A training's store. Whatever it has stored need not be done again, so it may then pause."""

    prefix: str
    claim: Claim

    def get(self, key: str) -> bytes | None:
        try:
            with _open(f"{self.prefix}/{key}") as stored:
                return stored.read()
        except (Blob.DoesNotExist, FileNotFoundError):
            return None

    def __setitem__(self, key: str, data: bytes) -> None:
        _put(f"{self.prefix}/{key}", ContentFile(data), self.claim.writing, replace=True)
        self.claim.checkpoint()


def store_file(content: IO[bytes]) -> str:
    """Keep a model's file under its SHA-256, so that versions and folds share equal weights."""
    digest = sha256_of(content)
    if not Blob.objects.filter(key=f"{WEIGHTS}/{digest}").exists():
        content.seek(0)
        _put(f"{WEIGHTS}/{digest}", File(content), transaction.atomic, replace=False)
    return digest


def sha256_of(file: IO[bytes]) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]


def digests_by_path() -> dict[str, str]:
    """Of every model's files."""
    stored = Blob.objects.filter(key__startswith=f"{WEIGHTS}/").values_list("path", "key")
    return {path: key.removeprefix(f"{WEIGHTS}/") for path, key in stored}


def open_file(digest: str) -> File:
    return _open(f"{WEIGHTS}/{digest}")


def fetch_file(digest: str, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    with open_file(digest) as stored, destination.open("wb") as local:
        shutil.copyfileobj(stored, local)


def erase(prefix: str, keep: Collection[str] = ()) -> int:
    under = Blob.objects.filter(key__startswith=f"{prefix}/")
    blobs = [blob for blob in under if blob.key.removeprefix(f"{prefix}/") not in keep]
    for blob in blobs:
        blob.delete()
        default_storage.delete(blob.path)
    return len(blobs)


def _open(key: str) -> File:
    return default_storage.open(Blob.objects.get(key=key).path)


def _put(
    key: str, content: File, writing: Callable[[], AbstractContextManager[Any]], *, replace: bool
) -> None:
    path = default_storage.save(f"models/{key.partition('/')[0]}/{uuid.uuid4().hex}", content)
    try:
        with writing():
            blob, created = Blob.objects.get_or_create(key=key, defaults={"path": path})
            if not created:
                if replace:
                    Blob.objects.filter(key=key).update(path=path)
                spare = blob.path if replace else path
                transaction.on_commit(partial(default_storage.delete, spare))
    except Exception:
        default_storage.delete(path)
        raise
