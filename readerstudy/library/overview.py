"""Counting and searching what a dataset holds, and what it shares with others."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet

from readerstudy.accounts.models import User
from readerstudy.library.datasets import visible_datasets
from readerstudy.library.joining import Index, Reference
from readerstudy.library.models import Breast, Dataset, Exam, Image

_TOTALS = ("patients", "exams", "images", "malignant_breasts", "other_breasts", "unknown_breasts")
_SHORTEST_PSEUDONYM = 4


def imaged_breasts(*datasets: Dataset) -> QuerySet[Breast]:
    """A corrected side can leave a breast without any image."""
    has_image = Exists(Image.objects.current().filter(breast=OuterRef("pk")))
    return Breast.objects.filter(has_image, exam__dataset__in=datasets).order_by()


def totals(dataset: Dataset) -> dict[str, int]:
    return totals_by_dataset([dataset])[dataset.pk]


def totals_by_dataset(datasets: Sequence[Dataset]) -> dict[int, dict[str, int]]:
    counted = (
        imaged_breasts(*datasets)
        .values(dataset=F("exam__dataset"))
        .annotate(
            patients=Count("exam__patient", distinct=True),
            exams=Count("exam", distinct=True),
            malignant_breasts=Count("pk", filter=Q(malignant=True)),
            other_breasts=Count("pk", filter=Q(malignant=False)),
            unknown_breasts=Count("pk", filter=Q(malignant=None)),
        )
    )
    images = count_by(Image.objects.current().filter(dataset__in=datasets), "dataset")
    found: dict[int, dict[str, Any]] = {
        row["dataset"]: {**row, "images": images[row["dataset"]]} for row in counted
    }
    return {
        dataset.pk: {name: found.get(dataset.pk, {}).get(name, 0) for name in _TOTALS}
        for dataset in datasets
    }


def search(dataset: Dataset, text: str) -> list[int]:
    """Exams by a pseudonym, or by an original record number, accession, UID or file name."""
    if not (text := text.strip()):
        return []
    rows = (Reference(patient=text), Reference(exam=text), Reference(file=text))
    index = Index([dataset], only_for=rows)
    found = {image.breast.exam_id for row in rows for image in index.images(row)}
    if len(start := text.casefold().removeprefix("exam ")) >= _SHORTEST_PSEUDONYM:
        named = Q(pseudonym__startswith=start) | Q(patient__pseudonym__startswith=start)
        found.update(dataset.exams.filter(named).values_list("pk", flat=True))
    return sorted(found)


def count_by(rows: QuerySet, field: str) -> dict[Any, int]:
    return dict(rows.order_by(field).values_list(field).annotate(Count("pk")))


def describe_overlaps(dataset: Dataset, viewer: User | None) -> list[str]:
    """A sentence for each other dataset that has some of the same images or record numbers."""
    others = Dataset.objects.exclude(pk=dataset.pk)
    same_pixels = Image.objects.current().filter(
        dataset__in=others, pixel_hash__in=dataset.images.values("pixel_hash")
    )
    images = Counter(count_by(same_pixels, "dataset"))
    if dataset.site:
        others = others.filter(Q(site="") | Q(site__iexact=dataset.site))
    same_number = Exam.objects.filter(
        dataset__in=others, patient__record_key__in=dataset.exams.values("patient__record_key")
    )
    patients = Counter(each for each, _ in same_number.values_list("dataset", "patient").distinct())
    visible = visible_datasets(viewer) if viewer else Dataset.objects.all()
    names = {pk: f"“{name}”" for pk, name in visible.values_list("pk", "name")}
    return [
        f"Also in {names.get(pk, 'a dataset that you cannot see')}: {images[pk]:,} of the images "
        f"and {patients[pk]:,} of the record numbers. Each person is drawn or trained on once."
        for pk in sorted({*images, *patients})
    ]
