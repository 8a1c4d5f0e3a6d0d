from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from readerstudy.ai.catalogue import find_model
from readerstudy.ai.folders import export_folder
from readerstudy.operations.commands import ProductCommand


class Command(ProductCommand):
    help = "Write a trained model as a folder that another install can import."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("model", metavar="MODEL")
        parser.add_argument("folder", type=Path, metavar="FOLDER")

    def handle(self, *, model: str, folder: Path, **options: Any) -> None:
        export_folder(find_model(model), folder)
        self.report({"folder": str(folder)}, f"Wrote {folder}.")
