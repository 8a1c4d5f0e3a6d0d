"""Finding models and queueing their work. Nothing here imports torch."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.ai import splits
from readerstudy.ai.inputs import Input, inputs_of, patient_of
from readerstudy.ai.models import AiModel, Prediction
from readerstudy.ai.planning import choose_recipe, plan_folds, plan_model
from readerstudy.audit.models import record
from readerstudy.jobs.models import Job, JobQuerySet, Queue
from readerstudy.jobs.queueing import enqueue
from readerstudy.library.datasets import visible_datasets
from readerstudy.library.identity import People
from readerstudy.library.models import Breast, Dataset, Image

PREDICTING = "readerstudy.ai.predicting.predict_images"
MAX_TEST_PERCENT = 90
NOT_PROCESSED = "The model did not process this breast."
OUTDATED = "This breast’s images have changed since the output was imported."


def visible_models(user: User) -> QuerySet[AiModel]:
    hidden = Dataset.objects.exclude(pk__in=visible_datasets(user))
    return AiModel.objects.filter(fold_of=None).exclude(datasets__in=hidden)


def find_model(name: str) -> AiModel:
    if model := AiModel.objects.filter(fold_of=None, name=name).first():
        return model
    raise InputError(f"No model is named “{name}”.")


def find_datasets(names: Sequence[str]) -> list[Dataset]:
    known = Dataset.objects.in_bulk(names, field_name="name")
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"No dataset is named “{unknown[0]}”.")
    return [known[name] for name in names]


def input_key(images: Iterable[Image]) -> str:
    return ",".join(str(pk) for pk in sorted(image.pk for image in images))


def seen_by_member(model: AiModel, people: People) -> dict[AiModel, set[int]]:
    """Whom each fold, or the model itself, was trained on: by patient and by pixels."""
    seen = {}
    for member in model.members():
        images = Image.objects.filter(pixel_hash__in=member.seen_images.values("pixel_hash"))
        seen[member] = people.persons(
            {
                *member.training_patients.values_list("pk", flat=True),
                *images.values_list("breast__exam__patient", flat=True),
            }
        )
    return seen


def seen_persons(model: AiModel, people: People) -> set[int]:
    """Those for whom the model has no clean prediction, since every fold was trained on them."""
    by_member = seen_by_member(model, people)
    seen = set.intersection(*by_member.values())
    # A later import can reveal that the fold which predicted on somebody had seen her after all.
    by_key = {member.pk: persons for member, persons in by_member.items()}
    made = model.predictions.exclude(fold=None).values_list("fold", "breast__exam__patient")
    return seen | {people.person(p) for fold, p in made if people.person(p) in by_key[fold]}


def count_seen(model: AiModel, patient_ids: Iterable[int]) -> int:
    """How many of these people the model was trained on, under any of their names."""
    people = People()
    return len(people.persons(patient_ids) & seen_persons(model, people))


def unseen_inputs(model: AiModel, datasets: Sequence[Dataset]) -> tuple[list[Input], int]:
    """The breasts that the model may predict on, and how many it may not."""
    people = People()
    seen = seen_persons(model, people)
    every = inputs_of(Breast.objects.filter(exam__dataset__in=datasets))
    unseen = [images for images in every if people.person(patient_of(images)) not in seen]
    return unseen, len(every) - len(unseen)


@transaction.atomic
def start_training(
    name: str,
    datasets: Sequence[Dataset],
    preset: str,
    *,
    keep_out: Collection[int] = (),
    test_percent: int = 0,
    folds: int = 0,
    base: AiModel | None = None,
    changes: Mapping[str, Any] | None = None,
    seed: int,
    actor: User | None,
) -> AiModel:
    """Fix who is trained on now, so that a case list drawn meanwhile can avoid them.

    `keep_out` holds patients' keys. They are neither trained nor tested on. With `folds`, everybody
    else is tested once, in place of `test_percent` of them. With `base`, the new version keeps that
    model's experts and adds one for each dataset.
    """
    if not 0 <= test_percent <= MAX_TEST_PERCENT or not 0 <= seed < 2**31:
        raise InputError(f"Hold out 0 to {MAX_TEST_PERCENT}%, with a seed from 0 to 2³¹ − 1.")
    recipe, people = choose_recipe(list(datasets), preset, changes or {}, base, seed), People()
    groups = splits.strata(recipe.datasets, people, people.persons(keep_out), seed)
    if folds:
        model = plan_folds(name, recipe, splits.cross_validate(groups, folds))
    else:
        trained = seen_persons(base, people) if base else set()
        tested = people.persons(base.test_patients.values_list("pk", flat=True) if base else ())
        split = splits.hold_out(groups, test_percent, trained=trained, tested=tested)
        model = plan_model(name, recipe, split)
    details = {"preset": preset, "test_percent": test_percent, "folds": folds, "seed": seed}
    record(actor, "started training", model, **details)
    return model


def stored_predictions(
    model: AiModel, inputs: Sequence[Sequence[Image]]
) -> list[Prediction | None]:
    """For each set of one breast's images, the prediction, or None until it is made."""
    made = model.predictions.filter(breast__in={images[0].breast_id for images in inputs})
    by_key = {prediction.input_key: prediction for prediction in made}
    return [by_key.get(input_key(images)) for images in inputs]


def request_predictions(model: AiModel, inputs: Iterable[Iterable[Image]]) -> Job | None:
    """Queue a prediction for each set of one breast's images, to follow the model's training.

    Imported output cannot grow, so there is no job: what it lacks is recorded as not processed.
    """
    breasts = [list(images) for images in inputs]
    if model.is_imported:
        earlier = model.predictions.filter(breast__in={own[0].breast_id for own in breasts})
        by_breast = {each.breast_id: each for each in earlier.filter(failure="")}
        rows = [_carried_over(model, own, by_breast.get(own[0].breast_id)) for own in breasts]
        Prediction.objects.bulk_create(rows, ignore_conflicts=True)
        return None
    training = [model.job] if model.job and not model.is_ready else []
    image_ids = [[image.pk for image in images] for images in breasts]
    return enqueue(PREDICTING, Queue.GPU, after=training, model_id=model.pk, image_ids=image_ids)


def _carried_over(
    model: AiModel, images: Sequence[Image], earlier: Prediction | None
) -> Prediction:
    """Imported output still holds for images that a correction has neither turned nor renamed."""

    def described(own: Iterable[Image]) -> list[tuple]:
        return sorted((each.view, each.pixel_hash, sorted(each.turn.items())) for each in own)

    key = input_key(images)
    if earlier:
        originals = Image.objects.filter(pk__in=earlier.input_key.split(","))
        if described(originals) == described(images):
            successor = copy(earlier)
            successor.pk, successor.input_key = None, key
            return successor
    failure = OUTDATED if earlier else NOT_PROCESSED
    breast = images[0].breast_id
    return Prediction(model=model, breast_id=breast, input_key=key, failure=failure, precision="")


def prediction_jobs(model: AiModel) -> JobQuerySet:
    """Newest first."""
    jobs = Job.objects.filter(handler=PREDICTING, arguments__model_id=model.pk)
    return jobs.defer("arguments").order_by("-pk")
