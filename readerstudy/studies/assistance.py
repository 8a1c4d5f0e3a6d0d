"""The predictions that a study's assisted arm needs."""

from collections import defaultdict

from readerstudy.ai.catalogue import count_seen, request_predictions, stored_predictions
from readerstudy.ai.models import Prediction
from readerstudy.library.models import Image
from readerstudy.studies.models import Case, Study


def model_inputs(study: Study) -> list[tuple[Case, list[Image]]]:
    """Each breast of each case, as the images that the model is given."""
    inputs = defaultdict(list)
    for case in study.cases.prefetch_related("images"):
        for image in case.images.all():
            inputs[case, image.breast_id].append(image)
    return [(case, images) for (case, _), images in inputs.items()]


def find_predictions(study: Study) -> list[tuple[Case, list[Image], Prediction | None]]:
    inputs = model_inputs(study)
    images = [own for _, own in inputs]
    made = stored_predictions(study.model, images) if study.model else [None] * len(inputs)
    return [(case, own, each) for (case, own), each in zip(inputs, made, strict=True)]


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
