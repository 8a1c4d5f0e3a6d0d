"""Whether a study or a model depends on part of the library.

Those packages come later, so they are found through the relations that point here.
"""

from django.db.models import ForeignObjectRel, QuerySet

from evaluation.errors import InputError
from readerstudy.library.models import Breast, Dataset, Exam, Image, Patient


def is_referenced(rows: QuerySet) -> bool:
    return any(
        relation.related_model._base_manager.filter(**{f"{relation.field.name}__in": rows}).exists()
        for relation in rows.model._meta.get_fields(include_hidden=True)
        if isinstance(relation, ForeignObjectRel)
        and relation.related_model._meta.app_label != rows.model._meta.app_label
    )


def is_used(dataset: Dataset, exams: QuerySet[Exam]) -> bool:
    patients = Patient.objects.filter(exams__in=exams)
    if not is_referenced(Dataset.objects.filter(pk=dataset.pk)):
        # Whatever uses a patient whom another dataset has too does so through that one.
        patients = patients.exclude(exams__in=Exam.objects.exclude(dataset=dataset))
    breasts = Breast.objects.filter(exam__in=exams)
    images = Image.objects.filter(breast__in=breasts)
    return any(map(is_referenced, (exams, breasts, images, patients)))


def refuse_if_used(dataset: Dataset, action: str) -> None:
    if is_referenced(Dataset.objects.filter(pk=dataset.pk)) or is_used(
        dataset, dataset.exams.all()
    ):
        raise InputError(f"A study or a model uses “{dataset}”, so {action}.")
