"""Whether a study's model gives what its protocol needs."""

from collections.abc import Iterator, Sequence

from readerstudy.ai.catalogue import OUTDATED
from readerstudy.ai.models import Prediction
from readerstudy.studies.assistance import cases_seen_in_training, find_predictions
from readerstudy.studies.models import Study
from readerstudy.studies.protocol import Protocol


def needed_predictions(study: Study) -> list[Prediction | None]:
    """One for each breast, or None where it has yet to be made."""
    return [made for _, _, made in find_predictions(study)]


def model_blockers(study: Study, found: Sequence[Prediction | None]) -> Iterator[str]:
    if study.model is None:
        yield "Choose the model."
    elif study.model.has_failed:
        yield f"Training “{study.model}” failed. Train or choose another model."
    elif seen := cases_seen_in_training(study):
        yield (
            f"“{study.model}” was trained on {seen} of the study’s patients. Draw the case list "
            "again, or choose a model that kept them out."
        )
    elif missing := sum(made is None for made in found):
        yield f"Breasts still without a prediction: {missing}."
    elif found:
        yield from _output_blockers(study, [made for made in found if made])


def _output_blockers(study: Study, predictions: Sequence[Prediction]) -> Iterator[str]:
    protocol = study.protocol
    if all(each.failure for each in predictions):
        yield f"“{study.model}” failed on every case. {predictions[0].failure}"
    elif protocol.has_ai_arm and protocol.ai_shows and not shown_output(protocol, predictions):
        yield f"“{study.model}” gives nothing of what the assisted arm is to show."
    if outdated := sum(each.failure == OUTDATED for each in predictions):
        yield (
            f"Breasts whose images have changed since “{study.model}” was imported: {outdated}. "
            "Import its output again."
        )
    if protocol.unit == "breast" and any(each.is_of_exam for each in predictions):
        yield f"“{study.model}” scores whole exams, so a case cannot be one breast."


def shown_output(protocol: Protocol, predictions: Sequence[Prediction]) -> list[str]:
    """What the protocol lets the assisted arm show, as far as the model gave it."""
    given = {
        "heatmap": any(each.heatmaps for each in predictions),
        "marks": any(each.marks for each in predictions),
        "similar": any(each.similar for each in predictions),
    }
    return [each for each in protocol.ai_shows if given.get(each, True)]
