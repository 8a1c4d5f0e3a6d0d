from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation import mrmc
from evaluation.errors import InputError
from readerstudy.operations import ratings_files
from readerstudy.operations.commands import ProductCommand


class Command(ProductCommand):
    help = "Write a ratings file as the input of iMRMC, MRMCaov or RJafroc."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("out", type=Path, metavar="OUT")
        parser.add_argument("--to", type=str.lower, choices=mrmc.EXPORT_FORMATS, required=True)
        ratings_files.add_file_options(parser)

    def handle(self, *, file: Path, out: Path, to: str, **options: Any) -> None:
        if out.exists():
            raise InputError(f"“{out}” exists already. Choose another name, or remove it.")
        ratings = ratings_files.load(file, ["auc"], options)
        out.write_bytes(mrmc.export(ratings.reads, to, ratings.marks, ratings.lesions))
        self.report(
            {"file": str(out), "notes": ratings.notes}, "\n".join([f"Wrote {out}.", *ratings.notes])
        )
