"""Turning a request to train into a model's rows and its jobs, one for each part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from evaluation.errors import InputError
from inference.families import Family, find_family, presets
from inference.settings import Settings
from readerstudy.accounts.models import User
from readerstudy.ai.models import AiModel, SeenImage
from readerstudy.ai.splits import Split, patients
from readerstudy.audit.models import record
from readerstudy.jobs import queueing
from readerstudy.jobs.models import Job, Queue
from readerstudy.library.models import Dataset, Lesion

MAX_NAME_LENGTH = 100
MAX_FOLDS = 10


@dataclass(frozen=True)
class Recipe:
    family_name: str
    settings: Settings
    datasets: list[Dataset]
    base: AiModel | None
    seed: int

    @property
    def family(self) -> Family:
        return find_family(self.family_name)

    @property
    def datasets_by_part(self) -> list[list[Dataset]]:
        apart = self.family.part_per_dataset
        return [[dataset] for dataset in self.datasets] if apart else [self.datasets]


def preset_choices(family: str = "") -> dict[str, dict[str, str]]:
    """Descriptions by family label, then by preset."""
    choices: dict[str, dict[str, str]] = {}
    for preset, (name, settings) in presets().items():
        if family in ("", name):
            own = choices.setdefault(find_family(name).label, {})
            own[preset] = f"{preset}: {settings.description}"
    return choices


def parse_changes(lines: Sequence[str]) -> dict[str, str]:
    changes = {}
    for line in filter(str.strip, lines):
        name, equals, value = line.partition("=")
        if not equals:
            raise InputError(f"“{line.strip()}” is not of the form name = value.")
        changes[name.strip().lower()] = value.strip().strip("\"'")
    return changes


def can_be_extended(model: AiModel) -> bool:
    has_parts = model.is_ready and model.parts.exists()
    return has_parts and find_family(model.family).part_per_dataset


def choose_recipe(
    datasets: list[Dataset],
    preset: str,
    changes: Mapping[str, Any],
    base: AiModel | None,
    seed: int,
) -> Recipe:
    if preset not in presets():
        raise InputError(f"There is no preset “{preset}”. Choose from: {', '.join(presets())}.")
    if not datasets or len(set(datasets)) < len(datasets):
        raise InputError("Name at least one dataset, and each only once.")
    name, settings = presets()[preset]
    family, settings = find_family(name), settings.changed(changes)
    if family.needs_lesions and not Lesion.objects.filter(image__dataset__in=datasets).exists():
        raise InputError(f"{family.label} learns from marked lesions, and these images have none.")
    if base:
        if base.family != name or not can_be_extended(base):
            raise InputError(
                "A dataset can be added only to a trained ensemble that is not cross-validated, "
                "with a preset of its own family."
            )
        if known := base.parts.filter(name__in=[dataset.name for dataset in datasets]).first():
            raise InputError(f"“{base}” already has an expert for “{known}”.")
        first = base.parts.all()[0].config
        settings = settings.changed({each: first[each] for each in family.shared_settings})
    return Recipe(name, settings, datasets, base, seed)


def create_model(name: str, **fields: Any) -> AiModel:
    """A name is free again once its training has failed or been cancelled."""
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise InputError(f"A model’s name takes 1 to {MAX_NAME_LENGTH} characters.")
    for failed in AiModel.objects.filter(name=name):
        if failed.has_failed:
            failed.name = f"{name} (attempt {failed.pk})"
            failed.save(update_fields=["name"])
    model, created = AiModel.objects.get_or_create(name=name, defaults={"seed": 0} | fields)
    if not created:
        raise InputError("A model already has that name.")
    return model


def create_fold(whole: AiModel, number: int, **fields: Any) -> AiModel:
    return create_model(f"Fold {number} of model {whole.pk}", fold_of=whole, **fields)


def plan_model(name: str, recipe: Recipe, split: Split) -> AiModel:
    model = create_model(name, **_fields(recipe))
    if base := recipe.base:
        for relation in ("datasets", "parts", "training_patients", "test_patients"):
            getattr(model, relation).set(getattr(base, relation).all())
        hashes = base.seen_images.values_list("pixel_hash", flat=True)
        mark_as_seen(model, list(hashes))
    return _finish_after(model, _plan_parts(model, recipe, split))


def plan_folds(name: str, recipe: Recipe, splits: Sequence[Split]) -> AiModel:
    if recipe.base:
        raise InputError("A version that adds a dataset cannot be cross-validated.")
    if len(splits) > MAX_FOLDS:
        raise InputError(f"Cross-validation takes at most {MAX_FOLDS} folds.")
    model, jobs = create_model(name, **_fields(recipe)), []
    model.datasets.set(recipe.datasets)
    for number, split in enumerate(splits, 1):
        jobs += _plan_parts(create_fold(model, number, **_fields(recipe)), recipe, split)
        model.test_patients.add(*patients(split.test))
    return _finish_after(model, jobs)


def mark_as_seen(model: AiModel, pixel_hashes: Sequence[str]) -> None:
    known = set(model.seen_images.values_list("pixel_hash", flat=True))
    rows = [SeenImage(model=model, pixel_hash=each) for each in set(pixel_hashes) - known]
    SeenImage.objects.bulk_create(rows)


@transaction.atomic
def cancel_training(model: AiModel, actor: User | None) -> None:
    if not (model.job and model.job.is_active):
        raise InputError(f"“{model}” is not being trained.")
    queueing.cancel(model.job)
    record(actor, "cancelled training", model)


@transaction.atomic
def resume_training(model: AiModel, actor: User | None) -> None:
    if model.is_ready or not model.job:
        raise InputError(f"“{model}” has finished training.")
    queueing.resume(model.job)
    record(actor, "resumed training", model)


def _fields(recipe: Recipe) -> dict[str, Any]:
    return {
        "family": recipe.family_name,
        "config": recipe.settings.model_dump(mode="json"),
        "seed": recipe.seed,
        "base": recipe.base,
    }


def _plan_parts(model: AiModel, recipe: Recipe, split: Split) -> list[Job]:
    model.datasets.add(*recipe.datasets)
    model.training_patients.add(*patients(split.training))
    model.test_patients.add(*patients(split.test))
    jobs = []
    for datasets in recipe.datasets_by_part:
        split.check(datasets)
        part = model.parts.create(name=", ".join(map(str, datasets)), config=model.config)
        part.job = queueing.enqueue(
            "readerstudy.ai.training.train_part",
            Queue.GPU,
            gives_way=True,
            model_id=model.pk,
            part_id=part.pk,
            dataset_ids=[dataset.pk for dataset in datasets],
        )
        part.save()
        jobs.append(part.job)
    return jobs


def _finish_after(model: AiModel, jobs: Sequence[Job]) -> AiModel:
    handler = "readerstudy.ai.finishing.finish_model"
    model.job = queueing.enqueue(handler, Queue.GPU, after=jobs, model_id=model.pk)
    model.save()
    return model
