from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from readerstudy.ai.catalogue import find_datasets
from readerstudy.ai.outputs import combining
from readerstudy.ai.outputs.importing import import_output, read_findings, summarise
from readerstudy.library.sources import local_files
from readerstudy.operations.commands import ProductCommand


class Command(ProductCommand):
    help = "Make a model of another AI's output: sheets, JSON or DICOM CAD reports."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("paths", nargs="+", type=Path, metavar="PATH", help="files, folders or ZIP archives")
        add("--name", required=True, help="of the model, with its version")
        add("--dataset", required=True, metavar="NAME")
        add("--scale", required=True, nargs=2, type=float, metavar=("LOWEST", "HIGHEST"))
        add("--threshold", required=True, type=float, metavar="X", help="suspicious from here")
        add("--absent", required=True, choices=combining.ABSENT, help="what no row means")
        add("--per-breast", choices=combining.PER_BREAST, default="mean", help="(%(default)s)")
        add("--per-exam", choices=combining.PER_EXAM, default="highest", help="(%(default)s)")
        add("--lowest-mark", type=float, metavar="X", help="hide marks with a lower score")
        add("--probabilities", action="store_true", help="scores are chances of malignancy")
        add("--skip-unmatched", action="store_true", help="go on despite rows that match nothing")
        add("--preview", action="store_true", help="report, and store nothing")

    def handle(self, *, paths: list[Path], name: str, **options: Any) -> None:
        (dataset,), (lowest, highest) = find_datasets([options["dataset"]]), options["scale"]
        asked = ("threshold", "absent", "per_breast", "per_exam", "lowest_mark", "probabilities")
        rules = combining.Rules(lowest, highest, *(options[each] for each in asked))
        findings = read_findings([file for path in paths for file in local_files(path)])
        joined = combining.join(findings, dataset)
        summary = summarise(joined, combining.combine(joined, rules))
        if not options["preview"]:
            skip = options["skip_unmatched"]
            import_output(name, dataset, joined, rules, skip_unmatched=skip, actor=None)
        lines = [
            "Rows matched: {matched}. Images with no row: {images_without_row} of {images}.",
            "Rows on repeated or extra views, which are not used: {on_other_views}.",
            "Breasts: {breasts}, of which {suspicious} suspicious, {not_processed} not processed.",
            "Marks: {marks}. Heatmaps: {heatmaps}.",
        ]
        outcome = "Nothing was stored." if options["preview"] else f"“{name}” is ready."
        self.report(
            summary, "\n".join(["\n".join(lines).format(**summary), *joined.unmatched, outcome])
        )
