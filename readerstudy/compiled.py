"""Queries that are turned into SQL once, for the requests that every reader makes all the time.

Building such a query takes Django longer than running it does.
"""

from collections.abc import Callable
from copy import copy
from datetime import datetime
from functools import lru_cache, wraps
from typing import Any, TypeVar, TypeVarTuple
from uuid import UUID

from django.db import connection, connections, models

Arguments = TypeVarTuple("Arguments")
Row = TypeVar("Row")

_FIELDS: dict[type, models.Field] = {
    int: models.BigIntegerField(),
    str: models.TextField(),
    UUID: models.UUIDField(),
    datetime: models.DateTimeField(),
}


class _Argument(models.Expression):
    """Stands among a query's parameters for the value that each call brings."""

    def __init__(self, position: int, kind: type) -> None:
        super().__init__(_FIELDS[kind])
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]

    def value(self, arguments: tuple[Any, ...]) -> Any:
        return self.output_field.get_db_prep_value(arguments[self.position], connection)


def compiled(
    build: Callable[[*Arguments], "models.QuerySet[Any, Row]"],
) -> Callable[[*Arguments], list[Row]]:
    """Make a function that returns a queryset return its rows, fresh from the database.

    It is called once, with stand-ins, so it may only pass its arguments to lookups.
    """

    @lru_cache(maxsize=32)
    def compile_for(*kinds: type) -> tuple[Any, Any, str, tuple[Any, ...]]:
        stand_ins: Any = [_Argument(*each) for each in enumerate(kinds)]
        queryset = build(*stand_ins)
        compiler = queryset.query.get_compiler(queryset.db, elide_empty=False)
        sql, parameters = compiler.as_sql()
        return queryset, compiler, sql, parameters

    @wraps(build)
    def rows(*arguments: *Arguments) -> list[Row]:
        template, shared, sql, parameters = compile_for(*map(type, arguments))
        values = [p.value(arguments) if isinstance(p, _Argument) else p for p in parameters]
        # Copies, since threads share the originals but not their connections.
        queryset, compiler = template.all(), copy(shared)
        compiler.connection, compiler.as_sql = connections[queryset.db], lambda: (sql, values)
        queryset.query.get_compiler = lambda *_, **__: compiler
        return list(queryset)

    return rows
