"""What our commands share: `--json`, progress on stderr and one-line errors."""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import transaction
from tqdm import tqdm

from evaluation.errors import InputError


class ProductCommand(BaseCommand):
    requires_system_checks = []
    suppressed_base_arguments = {
        "--version", "--verbosity", "--settings", "--pythonpath", "--no-color", "--force-color",
    }  # fmt: skip
    uses_database = True
    may_upgrade = False

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.add_argument("--json", action="store_true", help="print one JSON document")
        return parser

    def execute(self, *args: Any, **options: Any) -> None:
        self._as_json = options["json"]
        try:
            if self.uses_database:
                # Commands that need no database run without Django's apps, which this imports.
                from readerstudy.operations.starting import prepare

                prepare(may_upgrade=self.may_upgrade)
            super().execute(*args, **options)
        except InputError as error:
            raise CommandError(str(error)) from None
        except OSError as error:
            place = f": {error.filename}" if error.filename else "."
            raise CommandError(f"{error.strerror or error}{place}") from None

    def report(self, document: dict[str, Any], text: str) -> None:
        self.stdout.write(
            json.dumps(document, indent=2, allow_nan=False) if self._as_json else text
        )
        self.stdout.flush()


class TerminalWork:
    """A `Work` that runs in this process and draws a progress bar."""

    def __init__(self, bar: tqdm) -> None:
        self._bar = bar

    def progress(self, done: float, doing: str) -> None:
        self._bar.set_description(doing, refresh=False)
        self._bar.update(max(done - self._bar.n, 0))

    def writing(self) -> AbstractContextManager[Any]:
        return transaction.atomic()


@contextmanager
def terminal_work() -> Iterator[TerminalWork]:
    layout = "{desc}{percentage:3.0f}% {bar} {elapsed}"
    with tqdm(total=1, bar_format=layout, mininterval=1, miniters=0) as bar:
        work = TerminalWork(bar)
        yield work
        bar.update(1 - bar.n)
