"""The files of an import, whether they lie in a folder, in a ZIP archive or in staging."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import IO, NoReturn

from django.conf import settings

from evaluation.errors import InputError
from readerstudy.imaging.files import check_file_size

MAX_FILES = 1_000_000
MAX_UNPACKED_BYTES = 4 * 10**12
_CLUTTER = {".ds_store", "thumbs.db", "desktop.ini", "__macosx"}
_OPEN_ARCHIVES = 8

Opener = Callable[[], IO[bytes]]


@dataclass(frozen=True, slots=True)
class SourceFile:
    name: str
    """Its path within the import. It may identify a patient, so it is never stored."""
    read: Callable[[], bytes]
    folder: str = ""
    """The name of the folder that was imported, which a label sheet may include in its paths."""

    @property
    def path(self) -> str:
        return f"{self.folder}/{self.name}"

    @property
    def base_name(self) -> str:
        return PurePosixPath(self.name).name


def read_file(path: Path) -> bytes:
    try:
        check_file_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"“{path}” cannot be read: {error.strerror}.") from None


def local_file(path: Path) -> SourceFile:
    return SourceFile(path.name, partial(read_file, path))


def local_files(
    path: Path, leave_out: Iterable[Path] = (), within: Path | None = None
) -> list[SourceFile]:
    """A file, or everything under a folder. Links that lead out of `within` are not followed."""
    if not path.exists():
        raise InputError(f"“{path}” does not exist.")
    root, found = (path, path.rglob("*")) if path.is_dir() else (path.parent, iter([path]))
    left_out, folder = {each.resolve() for each in leave_out}, root.resolve().name

    def listed() -> Iterator[tuple[SourceFile, Opener]]:
        for file in found:
            if file.is_file() and (real := file.resolve()) not in left_out:
                name = file.relative_to(root).as_posix()
                if within and not real.is_relative_to(within):
                    read = partial(_refuse, "It is a link that leads out of the import folder.")
                    yield SourceFile(name, read, folder), read
                else:
                    source = SourceFile(name, partial(read_file, real), folder)
                    yield source, partial(io.FileIO, real)

    return unpacked(listed())


def server_files(folder: str) -> list[SourceFile]:
    """What a browser may ask for: a folder or archive under the configured root."""
    return local_files(server_path(folder), within=Path(settings.IMPORT_ROOT).resolve())


def server_path(folder: str) -> Path:
    if not settings.IMPORT_ROOT:
        raise InputError("This server has no import folder. Set READERSTUDY_IMPORT_ROOT.")
    root = Path(settings.IMPORT_ROOT).resolve()
    # One message for both, so that it does not reveal what exists outside.
    with suppress(OSError):
        if (path := (root / folder).resolve(strict=True)).is_relative_to(root):
            return path
    raise InputError(f"The server’s import folder holds no “{folder}”.")


def is_archive(name: str) -> bool:
    """By name, since workbooks are ZIP archives too."""
    return name.casefold().endswith(".zip")


def unpacked(files: Iterable[tuple[SourceFile, Opener]]) -> list[SourceFile]:
    """With each ZIP archive replaced by its contents, and without operating systems' clutter."""
    # An export may be an archive an exam, which are too many to keep open.
    open_archive = lru_cache(_OPEN_ARCHIVES)(_open_archive)
    found: list[SourceFile] = []
    for file, opener in files:
        own = _members(file, partial(open_archive, opener)) if is_archive(file.name) else [file]
        found += [each for each in own if not _is_clutter(each.name)]
        if len(found) > MAX_FILES:
            raise InputError(f"An import is limited to {MAX_FILES:,} files.")
    return found


class _Archive(zipfile.ZipFile):
    """Closes its file too, once the last thread has let go of it."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        super().__init__(file)

    def __del__(self) -> None:
        self._file.close()


def _open_archive(opener: Opener) -> zipfile.ZipFile:
    try:
        return _Archive(opener())
    except InputError:
        raise
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        raise InputError("It is not a readable ZIP archive.") from None


def _members(file: SourceFile, archive: Callable[[], zipfile.ZipFile]) -> list[SourceFile]:
    try:
        entries = [entry for entry in archive().infolist() if not entry.is_dir()]
        if sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
            raise InputError(f"It unpacks to more than {MAX_UNPACKED_BYTES // 10**12} TB.")
    except InputError as reason:
        return [SourceFile(file.name, partial(_refuse, str(reason)), file.folder)]
    stem = file.name[: -len(".zip")]
    return [
        SourceFile(f"{stem}/{entry.filename}", partial(_read_member, archive, entry), file.folder)
        for entry in entries
    ]


def _read_member(archive: Callable[[], zipfile.ZipFile], entry: zipfile.ZipInfo) -> bytes:
    check_file_size(entry.file_size)
    if entry.flag_bits & 1:
        raise InputError("Its archive has a password. Unpack it first.")
    opened = archive()
    try:
        with opened.open(entry) as member:
            # Never more than it declares, whatever the compressed stream holds.
            return member.read(entry.file_size)
    except NotImplementedError:
        raise InputError("Its archive uses a rare kind of compression. Unpack it first.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError):
        raise InputError("It is damaged within its archive.") from None


def _is_clutter(name: str) -> bool:
    return any(part in _CLUTTER or part.startswith("._") for part in name.casefold().split("/"))


def _refuse(reason: str) -> NoReturn:
    raise InputError(reason)
