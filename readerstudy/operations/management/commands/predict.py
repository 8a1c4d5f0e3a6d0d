from argparse import ArgumentParser
from typing import Any

from readerstudy.ai.catalogue import (
    find_datasets,
    find_model,
    request_predictions,
    stored_predictions,
    unseen_inputs,
)
from readerstudy.ai.reports import as_text, figure
from readerstudy.jobs.queueing import finish_here
from readerstudy.operations.commands import ProductCommand, terminal_work


class Command(ProductCommand):
    help = "Predict on every breast of a dataset whose patient the model was not trained on."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("model", metavar="MODEL")
        parser.add_argument("--dataset", action="append", required=True, metavar="NAME")

    def handle(self, *, dataset: list[str], **options: Any) -> None:
        model = find_model(options["model"])
        inputs, seen = unseen_inputs(model, find_datasets(dataset))
        with terminal_work() as work:
            finish_here(request_predictions(model, inputs), work)
        rows: list[dict[str, Any]] = [
            {"exam": images[0].breast.exam.pseudonym[:10], "side": images[0].breast.side}
            | {name: getattr(made, name) for name in ("score", "positive", "marks", "failure")}
            for images, made in zip(inputs, stored_predictions(model, inputs), strict=True)
        ]
        table = [
            [row["exam"], row["side"], figure(row["score"]), row["failure"] or _label(row)]
            for row in rows
        ]
        text = as_text([["Exam", "Side", "Score", "Label"], *table])
        document = {"predictions": rows, "seen_in_training": seen}
        self.report(document, f"{text}\nBreasts passed over as seen in training: {seen}.")


def _label(row: dict[str, Any]) -> str:
    return "suspicious" if row["positive"] else "not suspicious"
