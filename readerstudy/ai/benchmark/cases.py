"""A benchmark's cases, and starting one. Nothing here imports torch."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.ai.catalogue import seen_persons, visible_models
from readerstudy.ai.inputs import Input, inputs_of, patient_of
from readerstudy.ai.models import AiModel, Benchmark
from readerstudy.audit.models import record
from readerstudy.jobs.models import Queue
from readerstudy.jobs.queueing import enqueue
from readerstudy.library.datasets import visible_datasets
from readerstudy.library.identity import People
from readerstudy.library.models import Breast, Dataset, Side

MAX_MODELS = 7
MARKED_LESIONS = ("Lesions", "marked")
"""The subgroup whose AUC is that of benign against malignant."""
_AGE_BANDS = ((50, "under 50"), (70, "50 to 69"), (200, "70 and over"))


@dataclass(frozen=True)
class Case:
    person: int
    malignant: bool
    inputs: Sequence[Input]
    """Its breasts."""

    @property
    def subgroups(self) -> dict[str, str]:
        """Empty where the value is unknown."""
        image = self.inputs[0][0]
        exam = image.breast.exam
        bands = (name for limit, name in _AGE_BANDS if exam.age is not None and exam.age < limit)
        lesions = (each.lesions.all() for images in self.inputs for each in images)
        return {
            "Dataset": exam.dataset.name,
            "Density": max(images[0].breast.density for images in self.inputs),
            "Age": next(bands, ""),
            "Manufacturer": image.manufacturer,
            "Lesions": "marked" if any(lesions) else "none marked",
        }


def visible_benchmarks(user: User) -> QuerySet[Benchmark]:
    datasets = Dataset.objects.exclude(pk__in=visible_datasets(user))
    models = AiModel.objects.exclude(pk__in=visible_models(user))
    return Benchmark.objects.exclude(datasets__in=datasets).exclude(contenders__in=models)


@transaction.atomic
def start_benchmark(
    models: Sequence[AiModel], datasets: Sequence[Dataset], unit: str, actor: User | None
) -> Benchmark:
    """Without `datasets`, on those that the models were trained on or imported for."""
    if not 0 < len(set(models)) <= MAX_MODELS:
        raise InputError(f"A benchmark takes 1 to {MAX_MODELS} models.")
    for model in models:
        if not model.is_ready:
            raise InputError(f"“{model}” has not finished training.")
        if unit == Benchmark.Unit.BREAST and model.predictions.filter(is_of_exam=True).exists():
            raise InputError(f"“{model}” scores whole exams, so compare the models by exam.")
    datasets = datasets or list(Dataset.objects.filter(models__in=models).distinct())
    cases, seen = unseen_cases(models, datasets, unit)
    if len({case.malignant for case in cases}) < 2:
        raise InputError(
            "A benchmark needs malignant and other cases that no model was trained on. These "
            f"datasets have {len(cases)} such cases, and {seen} that a model was trained on. "
            "Choose another dataset, or cross-validated models."
        )
    benchmark = Benchmark.objects.create(unit=unit)
    benchmark.contenders.set(models)
    benchmark.datasets.set(datasets)
    handler = "readerstudy.ai.benchmark.running.run_benchmark"
    benchmark.job = enqueue(handler, Queue.GPU, benchmark_id=benchmark.pk)
    benchmark.save()
    record(actor, "started a benchmark", benchmark)
    return benchmark


def unseen_cases(
    models: Sequence[AiModel], datasets: Sequence[Dataset], unit: str
) -> tuple[list[Case], int]:
    """Those with a known truth that no model has seen, and how many others there are."""
    people = People()
    seen = {person for model in models for person in seen_persons(model, people)}
    by_exam, groups = unit == Benchmark.Unit.EXAM, defaultdict(list)
    for images in inputs_of(Breast.objects.filter(exam__dataset__in=datasets)):
        groups[images[0].breast.exam_id if by_exam else images[0].breast_id].append(images)
    cases: dict[frozenset[str], Case] = {}
    for inputs in groups.values():
        truths = [images[0].breast.malignant for images in inputs]
        # An exam is malignant if either breast is, and negative only if both are.
        if True in truths or truths.count(False) == (len(Side) if by_exam else 1):
            pixels = frozenset(image.pixel_hash for images in inputs for image in images)
            person = people.person(patient_of(inputs[0]))
            cases.setdefault(pixels, Case(person, True in truths, inputs))
    unseen = [case for case in cases.values() if case.person not in seen]
    return unseen, len(cases) - len(unseen)
