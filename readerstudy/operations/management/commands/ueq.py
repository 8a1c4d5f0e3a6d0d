from argparse import ArgumentParser
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from evaluation import ueq
from evaluation.writing import workbook_bytes
from readerstudy.operations.commands import ProductCommand
from readerstudy.operations.ratings_files import table_bytes


class Command(ProductCommand):
    help = "UEQ or UEQ-S analysis of an official workbook, a form’s export or a plain sheet."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", type=Path, metavar="FILE")
        add("--against", type=Path, metavar="FILE", help="compare with this second file")
        add("--by", metavar="COLUMN", help="the column of groups; two are compared")
        add("--person", metavar="COLUMN", help="the column that names people, to pair them")
        add("--benchmark", metavar="EDITION", help="by default, that of 468 products")
        add("--exclude-suspicious", action="store_true", help="leave out flagged responses")
        add("--questionnaire", type=str.lower, choices=ueq.questionnaires())
        add("--sheet", metavar="NAME")
        add("--polarity", choices=ueq.POLARITIES, help="where the headings do not show it")
        add("--first-item", metavar="COLUMN", help="take the items in order from this column")
        add("--mapping", action="store_true", help="also print which column is which item")
        add("--export", type=Path, metavar="OUT.xlsx", help="write every table, and a Data sheet")
        add("--figures", type=Path, metavar="FOLDER", help="draw the figures, as SVG and PNG")

    def handle(self, *, file: Path, against: Path | None, **options: Any) -> None:
        layout = ueq.Layout(**{each.name: options[each.name] or "" for each in fields(ueq.Layout)})
        read = ueq.read_responses(table_bytes(file), layout)
        if against:
            other = ueq.read_responses(table_bytes(against), layout)
            read = ueq.join({f"A: {file.stem}": read, f"B: {against.stem}": other})
        report = ueq.report(
            read.responses,
            read.groups,
            benchmark=options["benchmark"] or "",
            exclude_suspicious=options["exclude_suspicious"],
        )
        if options["export"]:
            options["export"].write_bytes(workbook_bytes(report.tables()))
        if options["figures"]:
            _draw(report, options["figures"])
        found = {"mapping": [*map(asdict, read.mapping)], "notes": read.notes}
        mapping = map(str, read.mapping if options["mapping"] else ())
        self.report(report.as_dict() | found, "\n".join([*mapping, *read.notes, str(report)]))


def _draw(report: ueq.Report, folder: Path) -> None:
    # matplotlib takes longer to load than an analysis takes to run.
    from evaluation.ueq.plots import figures

    folder.mkdir(parents=True, exist_ok=True)
    for name, figure in figures(report).items():
        for extension in ("svg", "png"):
            figure.savefig(folder / f"{name}.{extension}", dpi=300)
