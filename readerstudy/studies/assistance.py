"""The predictions that a study's assisted arm needs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from readerstudy.ai.catalogue import count_seen, request_predictions, stored_predictions
from readerstudy.ai.models import Prediction
from readerstudy.library.identity import People
from readerstudy.library.models import Image
from readerstudy.library.pixels import STANDARD_VIEWS
from readerstudy.studies.models import Case, CaseImage, Study

SIMILAR_PER_BREAST = 3


def model_inputs(study: Study) -> list[tuple[Case, list[Image]]]:
    """Each breast of each case, as the images that the model is given."""
    inputs = defaultdict(list)
    views = CaseImage.objects.filter(
        case__study=study, days_earlier=0, image__view__in=STANDARD_VIEWS
    )
    for view in views.select_related("case", "image__breast").defer("image__greyscale"):
        if not view.image.tags:
            inputs[view.case, view.image.breast_id].append(view.image)
    return [(case, images) for (case, _), images in inputs.items()]


def find_predictions(study: Study) -> list[tuple[Case, list[Image], Prediction | None]]:
    inputs = model_inputs(study)
    images = [own for _, own in inputs]
    made = stored_predictions(study.model, images) if study.model else [None] * len(inputs)
    return [(case, own, each) for (case, own), each in zip(inputs, made, strict=True)]


def patients_of(studies: Iterable[Study]) -> list[int]:
    """Whom a training must keep out, for its model to serve those studies."""
    return list(Case.objects.filter(study__in=studies).values_list("patient", flat=True))


def cases_seen_in_training(study: Study) -> int:
    if study.model is None:
        return 0
    return count_seen(study.model, study.cases.values_list("patient", flat=True))


def queue_predictions(study: Study) -> None:
    """Queue whatever is missing. It waits on the same queue behind the model's training."""
    missing = [images for _, images, made in find_predictions(study) if made is None]
    study.prediction_job = None
    if study.model and missing and not cases_seen_in_training(study):
        study.prediction_job = request_predictions(study.model, missing)
    study.save()


def assistance_of(study: Study) -> Iterator[tuple[Case, list[Prediction]]]:
    """Each case with its predictions, and with `similar` filled in but not saved."""
    by_case: dict[Case, list[Prediction]] = defaultdict(list)
    for case, _, prediction in find_predictions(study):
        by_case[case] += [prediction] if prediction else []
    wanted = "similar" in study.protocol.ai_shows
    outsiders = _outsiders(study, [p for own in by_case.values() for p in own] if wanted else [])
    for case, predictions in by_case.items():
        case.similar = [
            {"side": prediction.breast.side, **each, **outsiders[each["image"]]}
            for prediction in (predictions if wanted else [])
            for each in [s for s in prediction.similar if s["image"] in outsiders][
                :SIMILAR_PER_BREAST
            ]
        ]
        yield case, predictions


def _outsiders(study: Study, predictions: list[Prediction]) -> dict[int, dict[str, Any]]:
    """The similar images that can be shown without telling a case's truth.

    Since the prediction, an image may have been held back, or its diagnosis corrected.
    """
    people = People()
    own = people.persons(study.cases.values_list("patient", flat=True))
    keys = {each["image"] for prediction in predictions for each in prediction.similar}
    shown = Image.objects.current().filter(is_held=False, breast__malignant__isnull=False)
    rows = shown.filter(pk__in=keys).values_list(
        "pk", "pixel_hash", "breast__malignant", "breast__exam__patient"
    )
    return {
        key: {"pixel_hash": digest, "malignant": malignant}
        for key, digest, malignant, patient in rows
        if people.person(patient) not in own
    }
