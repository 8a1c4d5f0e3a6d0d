"""Reading the files of somebody else's AI, previewing them, and making them a model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from django.db import transaction

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.ai.folders import publish
from readerstudy.ai.models import IMPORTED, AiModel, Prediction
from readerstudy.ai.outputs.cad_reports import read_cad_report
from readerstudy.ai.outputs.combining import Joined, Rules, combine
from readerstudy.ai.outputs.findings import Finding
from readerstudy.ai.outputs.sheets import read_json, read_sheet
from readerstudy.ai.planning import create_model
from readerstudy.audit.models import record
from readerstudy.library.models import Dataset
from readerstudy.library.sources import SourceFile

_DICOM_MARKER = slice(128, 132)
_LISTED = 5


def read_findings(files: Sequence[SourceFile]) -> list[Finding]:
    """A file that cannot be read stops the import, or its images would pass as clear."""
    pictures = [file for file in files if file.name.casefold().endswith(".png")]
    names = Counter(file.base_name.casefold() for file in pictures)
    by_name = {name: file for file in pictures if names[name := file.base_name.casefold()] == 1}
    findings = []
    for file in sorted(set(files) - set(pictures), key=lambda file: file.name):
        try:
            data = file.read()
            if data[_DICOM_MARKER] == b"DICM":
                findings += read_cad_report(file.name, data)
            else:
                read = read_json if file.name.casefold().endswith(".json") else read_sheet
                findings += read(file.name, data, by_name)
        except InputError as reason:
            raise InputError(f"{file.name}: {reason}") from None
    if not findings:
        raise InputError("There is no sheet, JSON file or CAD report among the files.")
    marks = [each for each in findings if each.outline]
    if 0 < len(unscored := [each for each in marks if each.score is None]) < len(marks):
        raise InputError(f"{unscored[0].where} has no score, though other marks have.")
    return findings


def summarise(joined: Joined, predictions: Sequence[Prediction] = ()) -> dict[str, Any]:
    scores = [f.score for own in joined.findings.values() for f in own if f.score is not None]
    return joined.counts | {
        "unmatched": joined.unmatched,
        "score_range": [min(scores), max(scores)] if scores else None,
        "breasts": len(joined.inputs),
        "suspicious": sum(bool(each.positive) for each in predictions),
        "not_processed": sum(bool(each.failure) for each in predictions),
        "marks": sum(len(each.marks) for each in predictions),
        "heatmaps": sum(len(each.heatmaps) for each in predictions),
    }


def import_output(
    name: str,
    dataset: Dataset,
    joined: Joined,
    rules: Rules,
    *,
    skip_unmatched: bool,
    actor: User | None,
) -> AiModel:
    """Rows that match nothing must be skipped on purpose: their images would pass as clear."""
    if not joined.findings:
        raise InputError(f"No row matches an image of “{dataset}”.")
    if joined.unmatched and not skip_unmatched:
        raise InputError(
            f"Unmatched rows: {len(joined.unmatched)}. Correct them, or choose to skip them. "
            + " ".join(joined.unmatched[:_LISTED])
        )
    predictions = combine(joined, rules)
    with transaction.atomic():
        model = create_model(
            name,
            family=IMPORTED,
            config=asdict(rules) | {"facts": rules.facts()},
            scale=None if rules.are_probabilities else [rules.lowest, rules.highest],
            is_verified=False,
        )
        model.datasets.add(dataset)
        for prediction in predictions:
            prediction.model = model
        Prediction.objects.bulk_create(predictions, batch_size=500)
        publish(model)
        counts = joined.counts | {"unmatched": len(joined.unmatched)}
        record(actor, "imported AI output", model, **counts, **asdict(rules))
    return model
