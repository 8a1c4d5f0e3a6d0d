from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from readerstudy.audit.models import record
from readerstudy.operations.commands import ProductCommand
from readerstudy.results.analysis import compute_results
from readerstudy.results.bundle import build_bundle
from readerstudy.studies.drafting import study_named


class Command(ProductCommand):
    help = "Write a locked study's report, tables, figures and data into a folder."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="STUDY")
        parser.add_argument("folder", type=Path, metavar="FOLDER")

    def handle(self, *, name: str, folder: Path, **options: Any) -> None:
        study = study_named(name)
        files = build_bundle(compute_results(study))
        for file, content in files.items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_bytes(content)
        record(None, "exported", study)
        text = f"Wrote {len(files)} files to {folder}. Start with report.html."
        self.report({"folder": str(folder), "files": list(files)}, text)
