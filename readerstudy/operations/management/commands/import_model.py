from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from readerstudy.ai import folders
from readerstudy.ai.reports import describe_model, model_text
from readerstudy.jobs.queueing import finish_here
from readerstudy.operations.commands import ProductCommand, terminal_work


class Command(ProductCommand):
    help = "Add a model that was trained elsewhere."

    def add_arguments(self, parser: ArgumentParser) -> None:
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("path", nargs="?", type=Path, help="a model folder, or a ZIP of one")
        source.add_argument("--installed", metavar="FAMILY", help="a package's ready-made model")
        parser.add_argument("--name", default="", help="its own by default")

    def handle(self, *, path: Path | None, installed: str, name: str, **options: Any) -> None:
        if path is None:
            model = folders.add_ready_made(installed, name, actor=None)
        elif path.is_dir():
            model = folders.import_folder(path, name, actor=None)
        else:
            with path.open("rb") as archive:
                model = folders.import_archive(archive, name, actor=None)
        with terminal_work() as work:
            finish_here(model.job, work)
        model.refresh_from_db()
        self.report(describe_model(model), model_text(model))
