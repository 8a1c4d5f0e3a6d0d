from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation import mrmc
from readerstudy.library.sources import read_file
from readerstudy.operations.commands import ProductCommand


class Command(ProductCommand):
    help = "Obuchowski-Rockette analysis of a ratings file with one row per read."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("--fom", choices=mrmc.FIGURES_OF_MERIT, default="auc")
        parser.add_argument(
            "--threshold",
            metavar="X",
            help="the lowest positive rating: a number or a BI-RADS category",
        )
        parser.add_argument("--method", choices=["or"], default="or")
        parser.add_argument("--covariance", choices=["jackknife"], default="jackknife")
        parser.add_argument("--inference", type=str.lower, choices=mrmc.INFERENCES, default="rrrc")
        parser.add_argument("--alpha", type=float, default=0.05)

    def handle(self, *, file: Path, fom: str, threshold: str | None, **options: Any) -> None:
        reads = mrmc.read_ratings(read_file(file), mrmc.FIGURES_OF_MERIT[fom].column)
        analysis = mrmc.analyze(
            reads,
            fom,
            threshold=mrmc.parse_threshold(threshold, reads) if threshold else None,
            inference=options["inference"],
            alpha=options["alpha"],
        )
        self.report(analysis.as_dict(), str(analysis))
