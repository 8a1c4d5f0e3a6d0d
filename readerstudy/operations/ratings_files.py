"""What the commands that take a ratings file share."""

from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evaluation import mrmc, tables
from evaluation.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def add_file_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--truth", type=Path, metavar="FILE", help="a table of the cases’ truth, or their lesions")
    add("--rating", metavar="COLUMN", help="the heading of the ratings, if there is a choice")
    add("--zero-as", metavar="CATEGORY", help="the category that BI-RADS 0 ranks with")


def add_test_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--threshold", metavar="X", help="the lowest positive rating, or BI-RADS category")
    add(
        "--specificity",
        type=float,
        default=mrmc.DEFAULT_SPECIFICITY,
        metavar="X",
        help="for partial_auc and sensitivity_at_specificity; %(default)s by default",
    )
    add("--inference", type=str.lower, choices=mrmc.INFERENCES, default="rrrc")
    add("--margin", type=float, metavar="X", help="test non-inferiority within this margin")
    add("--alpha", type=float, default=0.05, metavar="X", help="two-sided")


def load(file: Path, foms: Iterable[str], options: dict[str, Any]) -> mrmc.Ratings:
    return mrmc.load_ratings(
        table_bytes(file),
        {mrmc.FIGURES_OF_MERIT[fom].column for fom in foms},
        truth_data=options["truth"] and table_bytes(options["truth"]),
        zero_as=options["zero_as"],
        rating=options["rating"],
        by=options.get("by"),
    )


def save_figure(figure: "Figure", path: Path) -> None:
    if path.suffix.lower() not in (".svg", ".png", ".pdf"):
        raise InputError("A figure’s name must end in .svg, .png or .pdf.")
    figure.savefig(path, dpi=300)


def table_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            # One byte over the limit is enough for the table reader to refuse it.
            return file.read(tables.MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"“{path}” cannot be read: {error.strerror}.") from None
