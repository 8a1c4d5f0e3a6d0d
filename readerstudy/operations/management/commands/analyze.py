from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation import mrmc
from readerstudy.operations import ratings_files
from readerstudy.operations.commands import ProductCommand


class Command(ProductCommand):
    help = "MRMC analysis of a ratings file: a table, an .imrmc file or an RJafroc workbook."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", type=Path, metavar="FILE")
        add(
            "--fom",
            type=str.lower,
            action="append",
            choices=mrmc.FIGURES_OF_MERIT,
            metavar="F",
            help="%(choices)s; auc by default. Repeat it for more endpoints, the primary first.",
        )
        ratings_files.add_file_options(parser)
        ratings_files.add_test_options(parser)
        add("--method", type=str.lower, choices=mrmc.METHODS, default="or")
        add("--covariance", type=str.lower, choices=mrmc.COVARIANCES)
        add("--reference", metavar="ARM", help="the arm to subtract; by default the last by name")
        add("--multiplicity", choices=mrmc.PROCEDURES, default="holm")
        add("--ai-reader", metavar="NAME", help="compare this reader, an AI, with the others")
        add("--ai-threshold", type=float, metavar="X", help="the AI’s lowest positive rating")
        add("--by", metavar="COLUMN", help="also analyse each subgroup of this column")
        add("--agreement", action="store_true", help="also give kappa and the ICC")
        add("--plot", type=Path, metavar="OUT", help="draw the result, as SVG, PNG or PDF")

    def handle(self, *, file: Path, **options: Any) -> None:
        foms = options["fom"] or ["auc"]
        report = mrmc.report(
            ratings_files.load(file, foms, options),
            foms,
            multiplicity=options["multiplicity"],
            with_agreement=options["agreement"],
            **{name: options[name] for name in mrmc.REPORT_OPTIONS},
        )
        if options["plot"]:
            ratings_files.save_figure(report.endpoints[0].plot(), options["plot"])
        self.report(report.as_dict(), str(report))
