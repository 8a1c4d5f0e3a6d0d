"""Stored files on this machine's disk."""

import os
import uuid
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage

DRAFTS = ".drafts"


class DiskStorage(FileSystemStorage):
    """As in a bucket, a file appears whole or not at all, and replaces any of the same name."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_overwrite=True, **options)

    def _save(self, name: str, content: File) -> str:
        draft, target = f"{DRAFTS}/{uuid.uuid4().hex}", Path(self.path(name))
        try:
            super()._save(draft, content)  # type: ignore[misc]
            # The row that follows survives a power cut, so its file must too.
            _sync(self.path(draft))
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            Path(self.path(draft)).replace(target)
            _sync(target.parent)
        finally:
            self.delete(draft)
        return name


def _sync(path: str | Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
