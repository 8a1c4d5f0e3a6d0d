import os
from argparse import ArgumentParser
from importlib.util import find_spec
from typing import Any

from evaluation.errors import InputError
from readerstudy.operations.management.commands import serve


class Command(serve.Command):
    help = "Migrate, then run the web server alone, as several gunicorn processes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--processes",
            type=int,
            default=min(os.cpu_count() or 1, 8),
            help="by default one a core, up to 8",
        )

    def run_server(self, host: str, port: int, **options: Any) -> None:
        if options["processes"] < 1:
            raise InputError("--processes must be at least 1.")
        if not find_spec("gunicorn"):
            raise InputError("This needs the “server” extra: pip install '.[server]'")
        from readerstudy.operations.forking import serve_forked

        serve_forked(host, port, options["processes"], self.announce)
