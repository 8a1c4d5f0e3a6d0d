from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation import ueq
from readerstudy.library.sources import read_file
from readerstudy.operations.commands import ProductCommand


class Command(ProductCommand):
    help = "UEQ scales and benchmark categories from a file with one row per respondent."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *, file: Path, **options: Any) -> None:
        analysis = ueq.analyze(ueq.read_responses(read_file(file)))
        self.report(analysis.as_dict(), str(analysis))
