from argparse import ArgumentParser, ArgumentTypeError
from dataclasses import asdict
from pathlib import Path
from typing import Any

from evaluation import birads
from evaluation.errors import InputError
from readerstudy.library.choices import DEFAULT_WINDOW_DAYS, VERDICTS, Choices
from readerstudy.library.datasets import find_or_create_dataset
from readerstudy.library.importing import Report, import_images
from readerstudy.library.models import Dataset
from readerstudy.library.overview import totals
from readerstudy.library.pathology import read_biopsies
from readerstudy.library.sheets import read_sheets
from readerstudy.library.sources import local_file, local_files, read_file
from readerstudy.operations.commands import ProductCommand, terminal_work


def _pair(text: str) -> tuple[str, str]:
    name, separator, value = text.rpartition("=")
    if not separator:
        raise ArgumentTypeError(f"“{text}” has no “=”")
    return name.strip(), value.strip().casefold()


def _verdict(text: str) -> tuple[str, bool | None]:
    name, word = _pair(text)
    if word not in VERDICTS:
        raise ArgumentTypeError(f"“{word}” is not one of {', '.join(VERDICTS)}")
    return name, VERDICTS[word]


class Command(ProductCommand):
    help = "Import a folder or ZIP archive of images into a dataset, or join sheets to its images."

    def add_arguments(self, parser: ArgumentParser) -> None:
        several: dict[str, Any] = {"action": "append", "default": []}
        parser.add_argument("path", type=Path, nargs="?", metavar="PATH")
        parser.add_argument("--dataset", required=True, metavar="NAME")
        parser.add_argument("--site", default="", help="the hospital or public source")

        add = parser.add_argument_group("labels").add_argument
        add("--labels", type=Path, metavar="FILE", help="a label sheet; repeatable", **several)
        add("--sheet", default="", metavar="NAME", help="which sheet of a workbook")
        add(
            "--column",
            type=_pair,
            metavar="HEADING=ROLE",
            help="such as Nr=patient, Scanner=attribute or Notes=ignore; repeatable",
            **several,
        )
        add(
            "--birads-cut",
            type=str.upper,
            choices=birads.CUTS,
            default="",
            help=f"the lowest malignant category, without a truth column ({birads.DEFAULT_CUT})",
        )
        for category in birads.UNDECIDED:
            add(f"--birads-{category}", choices=("malignant", "benign"), help="default: unknown")
        add("--worst-wins", action="store_true", help="of a breast's differing rows")
        add("--lesions-malignant", action="store_true", help="every lesion in the sheets is")

        add = parser.add_argument_group("pathology").add_argument
        add("--pathology", type=Path, metavar="FILE", help="a sheet with a row per biopsy")
        add("--pathology-column", type=_pair, metavar="HEADING=ROLE", **several)
        add("--diagnosis", type=_verdict, metavar="TEXT=TRUTH", help="ADH=benign", **several)
        add(
            "--window-days",
            type=int,
            default=DEFAULT_WINDOW_DAYS,
            help="how long after an exam a biopsy counts for it (%(default)s)",
        )
        add("--others-negative", action="store_true", help="breasts without a biopsy are")

    def handle(
        self, *, path: Path | None, labels: list[Path], pathology: Path | None, **options: Any
    ) -> None:
        choices = _choices(options)
        files = local_files(path, leave_out=filter(None, [*labels, pathology])) if path else []
        sheet = read_sheets([local_file(each) for each in labels], files, choices)
        biopsies = read_biopsies(read_file(pathology), choices) if pathology else None
        if not files and not Dataset.objects.filter(name=options["dataset"].strip()).exists():
            raise InputError("There are no files to import, and no dataset of that name.")
        dataset = find_or_create_dataset(options["dataset"], options["site"], actor=None)
        with terminal_work() as work:
            report = import_images(dataset, files, sheet, work, None, biopsies)
        counts = totals(dataset)
        document = {"dataset": dataset.name, **counts, **asdict(report)}
        self.report(document, _describe(dataset, counts, report))


def _choices(options: dict[str, Any]) -> Choices:
    decided = {category: options[f"birads_{category}"] for category in birads.UNDECIDED}
    return Choices(
        sheet=options["sheet"],
        columns=dict(options["column"]),
        birads_cut=options["birads_cut"],
        birads={category: word == "malignant" for category, word in decided.items() if word},
        worst_wins=options["worst_wins"],
        lesions_are_malignant=options["lesions_malignant"],
        pathology_columns=dict(options["pathology_column"]),
        diagnoses=dict(options["diagnosis"]),
        window_days=options["window_days"],
        others_are_negative=options["others_negative"],
    )


def _describe(dataset: Dataset, counts: dict[str, int], report: Report) -> str:
    lines = [
        f"Added {report.added} images ({report.tagged} tagged, {report.held} held for review) and "
        f"{report.lesions} lesions; {report.already_present} images were already there. "
        f"Truths set: {report.truths_set}.",
        f"{dataset} now has: "
        + ", ".join(f"{name.replace('_', ' ')} {n}" for name, n in counts.items()),
        *report.notes,
        *(f"Set aside {each['file']}: {each['reason']}" for each in report.rejected),
    ]
    return "\n".join(lines)
