"""Taking a backup while reading goes on."""

import gzip
import os
import shutil
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from evaluation.errors import InputError
from readerstudy.ai.blobs import sha256_of
from readerstudy.jobs.running import Work
from readerstudy.operations.backups.manifest import FILES, MANIFEST, ROWS, Manifest
from readerstudy.operations.backups.rows import snapshot, write_rows
from readerstudy.operations.models import Installation
from readerstudy.operations.stored_files import needed_files


def take_backup(folder: Path, work: Work) -> tuple[Manifest, list[str]]:
    """Returns the manifest, and the paths that the storage has lost.

    Stored files never change and precede their rows, so they can be copied after the snapshot.
    """
    if Installation.objects.get().is_demo:
        raise InputError("The demo is not backed up, so that its accounts reach no real install.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"“{folder}” is in use. Name a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    work.progress(0, "Copying the database")
    taken_at = timezone.now()
    with snapshot(), gzip.open(folder / ROWS, "wt", compresslevel=1) as file:
        migrations = sorted(MigrationRecorder(connection).applied_migrations())
        rows, paths = write_rows(file), list(needed_files())
    for setting, name in settings.KEY_FILES.items():
        (folder / name).write_text(f"{getattr(settings, setting)}\n")
    names, lost = [ROWS, *settings.KEY_FILES.values()], []
    for done, path in enumerate(paths):
        work.progress(done / len(paths), "Copying files")
        if _copy(path, folder / FILES / path):
            names.append(f"{FILES}/{path}")
        else:
            lost.append(path)
    if lost and not set(lost) <= set(needed_files()):
        raise InputError("Images were deleted during the backup. Take it again, in a new folder.")
    sha256 = {name: _seal(folder / name) for name in names}
    manifest = Manifest(taken_at=taken_at, migrations=migrations, rows=rows, sha256=sha256)
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1))
    _seal(folder / MANIFEST)
    return manifest, lost


def _copy(path: str, destination: Path) -> bool:
    try:
        stored = default_storage.open(path)
    except FileNotFoundError:
        return False
    destination.parent.mkdir(parents=True, exist_ok=True)
    with stored, destination.open("wb") as copy:
        shutil.copyfileobj(stored, copy)
    return True


def _seal(path: Path) -> str:
    """Force a file onto its disk, and return its checksum."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
        return sha256_of(file)
