"""What every command does first: migrating, and checking that the settings belong together."""

import hashlib
import logging
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.core.files import locks
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from evaluation.errors import InputError
from readerstudy.jobs.outages import is_bucket_error
from readerstudy.operations.models import Installation

logger = logging.getLogger(__name__)
Migration = tuple[str, str]
_ADVISORY_LOCK = 0x72656164


def prepare(*, may_upgrade: bool = False) -> None:
    with alone():
        migrate(may_upgrade)
        with _reaching_storage():
            _check_installation()


@contextmanager
def alone() -> Iterator[None]:
    """Processes that start together, perhaps on several machines, take turns."""
    try:
        connection.ensure_connection()
    except OperationalError as error:
        name = "HOME" if connection.vendor == "sqlite" else "DATABASE_URL"
        reason = str(error).partition("\n")[0]
        raise InputError(f"The database of READERSTUDY_{name} cannot be opened: {reason}") from None
    if connection.vendor == "sqlite":
        with (settings.HOME / "starting.lock").open("w") as file:
            locks.lock(file, locks.LOCK_EX)
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_ADVISORY_LOCK])


def migrate(may_upgrade: bool) -> None:
    executor = MigrationExecutor(connection)
    applied = executor.loader.applied_migrations
    refuse_if_newer(executor.loader, applied, "The database")
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return
    if applied and connection.vendor == "sqlite":
        logger.warning("Migrating. The database as it was is kept as %s.", _copy_database().name)
    elif applied and not may_upgrade:
        # Nothing copies PostgreSQL first, and older web servers may still be using it.
        raise InputError(
            "The database is from an earlier version. Back it up with that version, and then "
            "start `web` or `serve`, which upgrade it."
        )
    call_command("migrate", verbosity=0, skip_checks=True)


def refuse_if_newer(loader: MigrationLoader, applied: Collection[Migration], what: str) -> None:
    replaced = {each for squashed in loader.replacements.values() for each in squashed.replaces}
    unknown = set(applied) - set(loader.disk_migrations) - replaced
    if later := sorted(each for each in unknown if each[0] in loader.migrated_apps):
        raise InputError(
            f"{what} is from a later version of readerstudy (it has {'.'.join(later[0])}). "
            "Upgrade this one."
        )


def _copy_database() -> Path:
    path = settings.HOME / f"before-migration-{timezone.now():%Y%m%d-%H%M%S}.sqlite3"
    draft = settings.FILE_UPLOAD_TEMP_DIR / path.name
    with closing(sqlite3.connect(draft)) as copy:
        connection.connection.backup(copy)
    return draft.replace(path)


def register(*, is_demo: bool = False) -> None:
    claim_storage(Installation(pk=1, key_fingerprint=key_fingerprint(), is_demo=is_demo))


def claim_storage(installation: Installation) -> None:
    installation.created_at = timezone.now()
    default_storage.save(installation.marker_path, ContentFile(b"readerstudy\n"))
    installation.save()


def _check_installation() -> None:
    """A worker with another key would rename patients; one with its own disk would lose files."""
    if not (installation := Installation.objects.first()):
        register()
    elif installation.key_fingerprint != key_fingerprint():
        raise InputError(
            "This database was made with another pseudonym key. Set READERSTUDY_PSEUDONYM_KEY to "
            "the contents of pseudonym.key in its server’s data folder or backup."
        )
    elif not default_storage.exists(installation.marker_path):
        raise InputError(
            "This database’s files are not here. Machines that share a database need the same "
            "READERSTUDY_S3_BUCKET, or the same READERSTUDY_HOME on a shared disk."
        )
    elif installation.is_demo and settings.PUBLIC_URL:
        raise InputError("These data are the demo’s, so READERSTUDY_URL must not be set.")


def key_fingerprint() -> str:
    return hashlib.sha256(settings.PSEUDONYM_KEY.encode()).hexdigest()


@contextmanager
def _reaching_storage() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not is_bucket_error(error):
            raise
        raise InputError(f"The bucket of READERSTUDY_S3_BUCKET cannot be used: {error}") from None
