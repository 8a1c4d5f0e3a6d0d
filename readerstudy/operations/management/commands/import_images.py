from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from evaluation import birads
from readerstudy.library.datasets import find_or_create_dataset, totals
from readerstudy.library.importing import import_images
from readerstudy.library.labels import read_label_sheet
from readerstudy.library.sources import local_files, read_file
from readerstudy.operations.commands import ProductCommand, terminal_work


class Command(ProductCommand):
    help = "Import a folder of DICOM or ordinary images into a dataset."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path, metavar="PATH")
        parser.add_argument("--dataset", required=True, metavar="NAME")
        parser.add_argument("--labels", type=Path, metavar="FILE", help="a label sheet")
        parser.add_argument("--site", default="", help="the hospital or public source")
        parser.add_argument(
            "--birads-cut",
            type=str.upper,
            choices=birads.CUTS,
            default=birads.DEFAULT_CUT,
            help="the lowest malignant category, when the sheet has no truth (%(default)s)",
        )

    def handle(self, *, path: Path, labels: Path | None, **options: Any) -> None:
        sheet = read_label_sheet(read_file(labels), options["birads_cut"]) if labels else None
        files = local_files(path, leave_out=labels)
        dataset = find_or_create_dataset(options["dataset"], options["site"], actor=None)
        with terminal_work() as work:
            report = import_images(dataset, files, sheet, work, actor=None)
        counts = totals(dataset)
        lines = [
            f"Added {report.added} images; {report.already_present} were already there.",
            f"{dataset} now has: "
            + ", ".join(f"{name.replace('_', ' ')} {n}" for name, n in counts.items()),
            *report.notes,
            *(f"Set aside {each['file']}: {each['reason']}" for each in report.rejected),
        ]
        self.report({"dataset": dataset.name, **counts, **asdict(report)}, "\n".join(lines))
