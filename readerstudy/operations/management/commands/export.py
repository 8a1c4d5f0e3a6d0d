from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation.errors import InputError
from readerstudy.audit.models import record
from readerstudy.operations.commands import ProductCommand
from readerstudy.results.analysis import compute_results
from readerstudy.results.bundle import build_bundle
from readerstudy.studies.models import Study


class Command(ProductCommand):
    help = "Write a locked study's reads and results into a folder."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="STUDY")
        parser.add_argument("folder", type=Path, metavar="FOLDER")

    def handle(self, *, name: str, folder: Path, **options: Any) -> None:
        study = Study.objects.filter(name=name).first()
        if study is None:
            known = ", ".join(f"“{each}”" for each in Study.objects.all()) or "none"
            raise InputError(f"No study is named “{name}”. Studies here: {known}.")
        files = build_bundle(compute_results(study))
        folder.mkdir(parents=True, exist_ok=True)
        for file, content in files.items():
            (folder / file).write_bytes(content)
        record(None, "exported", study)
        text = f"Wrote {', '.join(files)} to {folder}"
        self.report({"folder": str(folder), "files": list(files)}, text)
