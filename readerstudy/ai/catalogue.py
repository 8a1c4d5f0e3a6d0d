"""Finding models and queueing their work. Nothing here imports torch."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from django.db import transaction
from django.db.models import QuerySet

from evaluation.errors import InputError
from evaluation.seeding import shuffled
from inference.vitgemc.config import PRESETS, check_trainable
from readerstudy.accounts.models import User
from readerstudy.ai.models import AiModel, Prediction
from readerstudy.audit.models import record
from readerstudy.jobs.models import Job, Queue
from readerstudy.jobs.queueing import enqueue
from readerstudy.library.datasets import visible_datasets
from readerstudy.library.identity import People
from readerstudy.library.models import Breast, Dataset, Image
from readerstudy.library.pixels import STANDARD_VIEWS

PRESET_CHOICES = {name: f"{name}: {config.description}" for name, config in PRESETS.items()}


def visible_models(user: User) -> QuerySet[AiModel]:
    hidden = Dataset.objects.exclude(pk__in=visible_datasets(user))
    return AiModel.objects.exclude(datasets__in=hidden)


def input_key(images: Iterable[Image]) -> str:
    return ",".join(str(pk) for pk in sorted(image.pk for image in images))


def seen_persons(model: AiModel, people: People) -> set[int]:
    return people.persons(model.training_patients.values_list("pk", flat=True))


def count_seen(model: AiModel, patient_ids: Iterable[int]) -> int:
    """How many of these people the model was trained on, under any of their names."""
    people = People()
    return len(people.persons(patient_ids) & seen_persons(model, people))


def labelled_breasts(datasets: Iterable[Dataset]) -> QuerySet[Breast]:
    readable = Image.objects.filter(view__in=STANDARD_VIEWS).values("breast")
    return Breast.objects.filter(
        exam__dataset__in=datasets, malignant__isnull=False, pk__in=readable
    )


@transaction.atomic
def start_training(
    name: str,
    datasets: Sequence[Dataset],
    preset: str,
    *,
    keep_out: Collection[int] = (),
    test_percent: int,
    seed: int,
    actor: User | None,
) -> AiModel:
    """Fix who is trained on now, so that a case list drawn meanwhile can avoid them.

    `keep_out` holds patients' keys. They are neither trained nor tested on.
    """
    training, test = _split(datasets, keep_out, test_percent, seed)
    for failed in AiModel.objects.filter(name=name, job__state=Job.State.FAILED):
        failed.name = f"{name[:80]} (attempt {failed.pk})"
        failed.save()
    settings = {"config": PRESETS[preset].model_dump(), "seed": seed}
    model, created = AiModel.objects.get_or_create(name=name, defaults=settings)
    if not created:
        raise InputError("A model already has that name.")
    model.datasets.set(datasets)
    model.training_patients.set(training)
    model.test_patients.set(test)
    model.job = enqueue("readerstudy.ai.training.train_model", Queue.GPU, model_id=model.pk)
    model.save()
    record(actor, "started training", model, preset=preset, test_percent=test_percent, seed=seed)
    return model


def _split(
    datasets: Sequence[Dataset], keep_out: Collection[int], test_percent: int, seed: int
) -> tuple[list[int], list[int]]:
    """Hold out the same share of people with and without a cancer, in each dataset."""
    people = People()
    kept_out = people.persons(keep_out)
    rows = defaultdict(list)
    fields = ("exam__patient", "exam__dataset", "malignant", "images__pixel_hash")
    for row in labelled_breasts(datasets).values_list(*fields, named=True):
        if (person := people.person(row.exam__patient)) not in kept_out:
            rows[person].append(row)

    strata = defaultdict(list)
    for own in rows.values():
        strata[min(row.exam__dataset for row in own), any(row.malignant for row in own)].append(own)
    training: set[int] = set()
    test: set[int] = set()
    for stratum in strata.values():
        order = shuffled(
            stratum, seed, "test", key=lambda own: min(r.images__pixel_hash for r in own)
        )
        for at, own in enumerate(order):
            part = test if at < round(len(order) * test_percent / 100) else training
            part.update(row.exam__patient for row in own)
    names = {dataset.pk: dataset.name for dataset in datasets}
    check_trainable(
        names.values(),
        {
            (names[row.exam__dataset], person, row.malignant)
            for person, own in rows.items()
            for row in own
            if row.exam__patient in training
        },
    )
    return sorted(training), sorted(test)


def stored_predictions(
    model: AiModel, inputs: Sequence[Sequence[Image]]
) -> list[Prediction | None]:
    """For each set of one breast's images, the prediction, or None until it is made."""
    made = model.predictions.filter(breast__in={images[0].breast_id for images in inputs})
    by_key = {prediction.input_key: prediction for prediction in made}
    return [by_key.get(input_key(images)) for images in inputs]


def request_predictions(model: AiModel, inputs: Iterable[Iterable[Image]]) -> Job:
    """Queue a prediction for each set of one breast's images."""
    image_ids = [[image.pk for image in images] for images in inputs]
    handler = "readerstudy.ai.predicting.predict_images"
    return enqueue(handler, Queue.GPU, model_id=model.pk, image_ids=image_ids)
