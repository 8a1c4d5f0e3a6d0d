"""The files of an import, wherever they lie."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from evaluation.errors import InputError
from readerstudy.imaging.files import check_file_size


@dataclass(frozen=True)
class SourceFile:
    name: str
    """Its path within the import. It may identify a patient, so it is never stored."""
    read: Callable[[], bytes]
    folder: str = ""
    """The name of the folder that was imported, which a label sheet may include in its paths."""

    @property
    def path(self) -> str:
        return f"{self.folder}/{self.name}"


def read_file(path: Path) -> bytes:
    try:
        check_file_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"“{path}” cannot be read: {error.strerror}.") from None


def local_files(path: Path, leave_out: Path | None = None) -> list[SourceFile]:
    """A file, or everything under a folder."""
    if not path.exists():
        raise InputError(f"“{path}” does not exist.")
    root, found = (path, path.rglob("*")) if path.is_dir() else (path.parent, iter([path]))
    return [
        SourceFile(file.relative_to(root).as_posix(), partial(read_file, file), root.resolve().name)
        for file in found
        if file.is_file() and not (leave_out and file.samefile(leave_out))
    ]
