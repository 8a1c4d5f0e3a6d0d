"""One upload's private folder: its files and their names, its sheets, choices and report."""

import hashlib
import json
from dataclasses import asdict
from functools import partial
from typing import IO, Any

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import storages

from evaluation.errors import InputError
from readerstudy.imaging.files import MAX_FILE_BYTES, check_file_size
from readerstudy.library.choices import Choices
from readerstudy.library.models import Upload
from readerstudy.library.sources import SourceFile, is_archive, server_files, unpacked

# The web server takes no larger request.
MAX_ARCHIVE_BYTES = 1_000_000_000
LABELS, PATHOLOGY = "labels", "pathology"


class Staging:
    def __init__(self, upload: Upload) -> None:
        self._storage, self._folder = storages["staging"], str(upload.pk)

    def add_file(self, name: str, content: File | None) -> None:
        """Of a file that is too large only the name is kept, for the report."""
        key = hashlib.sha256(name.encode()).hexdigest()
        if content is not None and content.size <= size_limit(name):
            self.save(f"files/{key}", content)
        self.save(f"names/{key}", ContentFile(name.encode()))

    def files(self) -> list[SourceFile]:
        uploaded = (
            (
                SourceFile(
                    self._read(f"names/{key}").decode(), partial(self._read, f"files/{key}")
                ),
                partial(self._open, f"files/{key}"),
            )
            for key in self._listing(f"{self._folder}/names")[1]
        )
        folder = self.load_json("server folder")
        return unpacked(uploaded) + (server_files(folder) if folder else [])

    def sheet(self, kind: str) -> SourceFile | None:
        return SourceFile("", partial(self._read, kind)) if self._has(kind) else None

    def save_sheet(self, kind: str, content: File) -> None:
        check_file_size(content.size)
        self.save(kind, content)

    @property
    def choices(self) -> Choices:
        return Choices(**self.load_json("choices") or {})

    def save_choices(self, choices: Choices) -> None:
        self.save_json("choices", asdict(choices))

    def save(self, name: str, content: File) -> None:
        self._storage.save(f"{self._folder}/{name}", content)

    def save_json(self, name: str, value: Any) -> None:
        self.save(name, ContentFile(json.dumps(value).encode()))

    def load_json(self, name: str) -> Any:
        return json.loads(self._read(name)) if self._has(name) else None

    def erase(self, folder: str = "") -> None:
        folder = folder or self._folder
        folders, files = self._listing(folder)
        for name in folders:
            self.erase(f"{folder}/{name}")
        for name in files:
            self._storage.delete(f"{folder}/{name}")
        self._storage.delete(folder)

    def _has(self, name: str) -> bool:
        return self._storage.exists(f"{self._folder}/{name}")

    def _open(self, name: str) -> IO[bytes]:
        if not self._has(name):
            raise InputError(
                f"It is above the upload limit of {MAX_FILE_BYTES // 10**6} MB, "
                f"or {MAX_ARCHIVE_BYTES // 10**6:,} MB for an archive."
            )
        return self._storage.open(f"{self._folder}/{name}")

    def _read(self, name: str) -> bytes:
        with self._open(name) as file:
            return file.read()

    def _listing(self, folder: str) -> tuple[list[str], list[str]]:
        try:
            return self._storage.listdir(folder)
        except FileNotFoundError:
            return [], []


def size_limit(name: str) -> int:
    return MAX_ARCHIVE_BYTES if is_archive(name) else MAX_FILE_BYTES
