"""Every row as JSON lines, which either kind of database can take.

Django's own dump rounds times to milliseconds, which would break the fingerprints, and loads only
into today's tables. Here a line is a table's heading (an object) or one of its rows (an array).
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

from django.apps import apps as current_apps
from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Model

# Sessions and workers end with their machine, and staged uploads are not kept.
_LEFT_OUT = {"sessions.session", "jobs.worker", "library.upload", "ai.outputimport"}
_BATCH = 500


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query inside sees one moment, and no writer waits: `atomic` would block SQLite's."""
    how = "DEFERRED" if connection.vendor == "sqlite" else "ISOLATION LEVEL REPEATABLE READ"
    with connection.cursor() as cursor:
        cursor.execute(f"BEGIN {how}")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def write_rows(file: IO[str]) -> dict[str, int]:
    counts = {}
    for table, model in _tables(current_apps).items():
        if model._meta.label_lower in _LEFT_OUT:
            continue
        names = [field.attname for field in model._meta.local_concrete_fields]
        print(json.dumps({"table": table, "fields": names}), file=file)
        counts[table] = 0
        for row in model._base_manager.order_by("pk").values_list(*names).iterator(_BATCH):
            print(json.dumps(row, default=str), file=file)
            counts[table] += 1
    return counts


@transaction.atomic
def load_rows(file: IO[str], apps: Apps) -> None:
    """Replace every table's rows. `apps` has the models as they were when the rows were written."""
    tables = _tables(apps)
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), list(tables)))
    lines = map(json.loads, file)
    heading = next(lines)
    while heading:
        heading = _load_table(tables[heading["table"]], heading["fields"], lines)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            cursor.execute(statement)


def _load_table(model: type[Model], names: list[str], lines: Iterable[Any]) -> Any:
    """Returns the next table's heading, if there is one."""
    fields: list[Any] = [model._meta.get_field(name) for name in names]
    for field in fields:
        # These would stamp the time of the restore. The field is a migration's copy.
        field.auto_now = field.auto_now_add = False
    following = None

    def instances() -> Iterator[Model]:
        nonlocal following
        for line in lines:
            if isinstance(line, dict):
                following = line
                return
            values = zip(fields, line, strict=True)
            yield model(**{f.attname: v if v is None else f.to_python(v) for f, v in values})

    rows = instances()
    while batch := list(islice(rows, _BATCH)):
        model._base_manager.bulk_create(batch)
    return following


def _tables(apps: Apps) -> dict[str, type[Model]]:
    models = apps.get_models(include_auto_created=True)
    return {m._meta.db_table: m for m in models if m._meta.managed and not m._meta.proxy}
