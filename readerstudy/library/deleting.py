"""Deleting exams and datasets that nothing uses."""

from django.db import transaction
from django.db.models import QuerySet

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.audit.models import record
from readerstudy.library.corrections import delete_images
from readerstudy.library.models import Breast, Dataset, Exam, Image, Patient
from readerstudy.library.uploads import discard
from readerstudy.library.usage import is_used, refuse_if_used


@transaction.atomic
def delete_exam(exam: Exam, reason: str, actor: User) -> None:
    if not reason.strip():
        raise InputError("Give a reason for deleting the exam.")
    exams = Exam.objects.filter(pk=exam.pk)
    if is_used(exam.dataset, exams):
        raise InputError("A study or a model uses this exam, so it cannot be deleted.")
    record(actor, "deleted an exam", exam.dataset, exam=exam.pseudonym, reason=reason.strip())
    _delete(exams)


@transaction.atomic
def delete_dataset(dataset: Dataset, confirmed_name: str, actor: User) -> None:
    if confirmed_name.strip() != dataset.name:
        raise InputError("Type the dataset’s name to delete it.")
    refuse_if_used(dataset, "it cannot be deleted")
    uploads = list(dataset.uploads.select_related("job"))
    if any(upload.is_running for upload in uploads):
        raise InputError("An import into this dataset is still running.")
    record(actor, "deleted a dataset", dataset, name=dataset.name, exams=dataset.exams.count())
    _delete(dataset.exams.all())
    for upload in uploads:
        discard(upload)
    dataset.delete()


@transaction.atomic
def delete_if_empty(dataset: Dataset, actor: User) -> bool:
    """So that an import which was given up leaves no dataset behind."""
    if dataset.exams.exists() or dataset.uploads.exists():
        return False
    delete_dataset(dataset, dataset.name, actor)
    return True


def _delete(exams: QuerySet[Exam]) -> None:
    delete_images(Image.objects.filter(breast__exam__in=exams))
    Breast.objects.filter(exam__in=exams).delete()
    exams.delete()
    Patient.objects.filter(exams=None).delete()
