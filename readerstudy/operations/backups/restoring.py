"""Bringing a backup up in an empty install, on either kind of database and storage."""

import gzip
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.ai.blobs import sha256_of
from readerstudy.jobs.models import Worker
from readerstudy.jobs.running import Stage, Work
from readerstudy.library.models import Dataset
from readerstudy.operations.backups.manifest import FILES, ROWS, Manifest, read_manifest
from readerstudy.operations.backups.rows import load_rows
from readerstudy.operations.models import MARKERS, Installation
from readerstudy.operations.starting import alone, claim_storage, refuse_if_newer
from readerstudy.settings import variables


def restore_backup(folder: Path, work: Work) -> Manifest:
    """The rows come last and together, so a restore that is cut short can be run again."""
    manifest = read_manifest(folder)
    with alone():
        executor = MigrationExecutor(connection)
        refuse_if_newer(executor.loader, manifest.migrations, "The backup")
        _refuse_unless_empty(executor, manifest)
        _refuse_shared_storage(manifest)
        _check_sums(folder, manifest, Stage(work, 0, 0.3))
        _restore_keys(folder)
        paths = [path for path in manifest.stored_files if not path.startswith(MARKERS)]
        for done, path in enumerate(paths):
            work.progress(0.3 + 0.6 * done / len(paths), "Copying files")
            with (folder / FILES / path).open("rb") as file:
                default_storage.save(path, File(file))

        work.progress(0.9, "Loading the database")
        # The tables as the backup knew them, then its rows, then every migration since.
        nodes = [each for each in manifest.migrations if each in executor.loader.graph.nodes]
        executor.migrate(_latest(executor, nodes))
        with gzip.open(folder / ROWS, "rt") as rows:
            load_rows(rows, executor.loader.project_state(nodes).apps)
        call_command("migrate", verbosity=0, skip_checks=True)
        claim_storage(Installation.objects.get())
    return manifest


def _latest(executor: MigrationExecutor, nodes: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Each app's last. Naming an earlier one that is already applied would mean going back."""
    graph = executor.loader.graph
    return [
        node
        for node in nodes
        if not any(c.key in nodes and c.key[0] == node[0] for c in graph.node_map[node].children)
    ]


def _refuse_unless_empty(executor: MigrationExecutor, manifest: Manifest) -> None:
    tables = connection.introspection.table_names()
    if any(m._meta.db_table in tables and m.objects.exists() for m in (User, Dataset)):
        raise InputError("This install already holds data. Restore into a new one.")
    if Worker._meta.db_table in tables and Worker.objects.alive().exists():
        # They would go on with the pseudonym key that they started with.
        raise InputError("This install is running. Stop all its processes, and wait a minute.")
    if set(executor.loader.applied_migrations) - set(manifest.migrations):
        raise InputError("The backup is older than this database’s tables. Use a new database.")


def _refuse_shared_storage(manifest: Manifest) -> None:
    """Each install would erase files that the other still needs."""
    for path in manifest.stored_files:
        if path.startswith(MARKERS) and default_storage.exists(path):
            raise InputError(
                "These stored files belong to the install that the backup is of. Use another data "
                f"folder or bucket or, if that install is gone for good, delete its file {path}."
            )


def _check_sums(folder: Path, manifest: Manifest, work: Work) -> None:
    for done, name in enumerate(sorted({ROWS, *settings.KEY_FILES.values(), *manifest.sha256})):
        work.progress(done / (len(manifest.sha256) + 1), "Checking the backup")
        if not (folder / name).is_file():
            raise InputError(f"The backup lacks {name}. Nothing was restored.")
        with (folder / name).open("rb") as file:
            if sha256_of(file) != manifest.sha256.get(name):
                raise InputError(f"The backup’s {name} is damaged. Nothing was restored.")


def _restore_keys(folder: Path) -> None:
    keys = {setting: (folder / name).read_text() for setting, name in settings.KEY_FILES.items()}
    if variables.text("PSEUDONYM_KEY") not in ("", keys["PSEUDONYM_KEY"].strip()):
        raise InputError("READERSTUDY_PSEUDONYM_KEY differs from the backup’s pseudonym.key.")
    for setting, key in keys.items():
        if not variables.text(setting):
            (settings.HOME / settings.KEY_FILES[setting]).write_text(key)
