"""Counting what a dataset holds, and what it shares with others."""

from collections import Counter
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from readerstudy.accounts.models import User
from readerstudy.library.datasets import visible_datasets
from readerstudy.library.models import Breast, Dataset, Exam, Image


def imaged_breasts(dataset: Dataset) -> QuerySet[Breast]:
    """A corrected side can leave a breast without any image."""
    has_image = Exists(Image.objects.current().filter(breast=OuterRef("pk")))
    return Breast.objects.filter(has_image, exam__dataset=dataset).order_by()


def totals(dataset: Dataset) -> dict[str, int]:
    return {
        **dataset.exams.aggregate(patients=Count("patient", distinct=True), exams=Count("pk")),
        "images": dataset.images.current().count(),
        **imaged_breasts(dataset).aggregate(
            malignant_breasts=Count("pk", filter=Q(malignant=True)),
            other_breasts=Count("pk", filter=Q(malignant=False)),
            unknown_breasts=Count("pk", filter=Q(malignant=None)),
        ),
    }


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
