"""Training a model on library datasets. Runs on a worker."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial

from django.db.models import QuerySet

from evaluation.errors import NotEstimableError
from evaluation.metrics import performance
from inference.interface import Example
from inference.vitgemc.config import Config
from inference.vitgemc.training import train
from readerstudy.ai.catalogue import labelled_breasts
from readerstudy.ai.folders import store_model
from readerstudy.ai.models import AiModel, Prediction
from readerstudy.ai.predicting import load_breast, predict
from readerstudy.jobs.running import Stage, Work
from readerstudy.library.identity import People
from readerstudy.library.models import Image, Patient
from readerstudy.library.pixels import standard_views


def train_model(work: Work, model_id: int) -> None:
    model = AiModel.objects.get(pk=model_id)
    if model.folder:
        return
    config, people = Config(**model.config), People()
    training = _inputs(model, model.training_patients.all())
    test = _inputs(model, model.test_patients.all())
    examples = [
        Example(
            load=partial(load_breast, images, config.view_rows),
            malignant=bool(images[0].breast.malignant),
            patient=str(people.person(images[0].breast.exam.patient_id)),
            dataset=images[0].breast.exam.dataset.name,
        )
        for images in training
    ]
    share = len(training) / (len(training) + len(test))
    predictor = train(examples, config, model.seed, Stage(work, 0, share).progress)

    predictions = []
    for at, images in enumerate(test):
        Stage(work, share, 1).progress(at / len(test), "Testing on held-out patients")
        predictions.append(predict(model, predictor, images))
    model.validation_aucs, model.test_performance = predictor.validation_aucs, _measure(predictions)
    card = {
        "name": model.name,
        "seed": model.seed,
        "validation_aucs": model.validation_aucs,
        "test_performance": model.test_performance,
        # Pseudonyms mean nothing on another install; pixel hashes still find these patients.
        "training_pixel_hashes": sorted(
            image.pixel_hash for images in training for image in images
        ),
    }
    model.folder = store_model(predictor, card)
    with work.writing():
        Prediction.objects.bulk_create(predictions)
        model.save(update_fields=["folder", "validation_aucs", "test_performance"])


def _inputs(model: AiModel, patients: QuerySet[Patient]) -> list[list[Image]]:
    breasts = labelled_breasts(model.datasets.all()).filter(exam__patient__in=patients)
    return [
        list(standard_views(breast.images.all()).values())
        for breast in breasts.select_related("exam__dataset").prefetch_related("images")
    ]


def _measure(predictions: Sequence[Prediction]) -> dict[str, float] | None:
    made = [each for each in predictions if not each.failure]
    truth = [bool(each.breast.malignant) for each in made]
    with suppress(NotEstimableError):
        return asdict(
            performance(truth, [p.score or 0 for p in made], [bool(p.positive) for p in made])
        )
    return None
