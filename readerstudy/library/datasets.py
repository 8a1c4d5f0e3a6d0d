"""Creating, finding and counting datasets."""

from django.db import transaction
from django.db.models import Count, Q, QuerySet

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.audit.models import record
from readerstudy.library.models import Breast, Dataset

MAX_NAME_LENGTH = 100


def visible_datasets(user: User) -> QuerySet[Dataset]:
    return Dataset.objects.all() if user.is_superuser else user.datasets.all()


@transaction.atomic
def find_or_create_dataset(name: str, site: str, actor: User | None) -> Dataset:
    name, site = name.strip(), site.strip()
    if not name or max(len(name), len(site)) > MAX_NAME_LENGTH:
        raise InputError(f"A dataset’s name and site take 1 to {MAX_NAME_LENGTH} characters.")
    dataset, created = Dataset.objects.get_or_create(name=name, defaults={"site": site})
    if created:
        dataset.members.set([actor] if actor else [])
        record(actor, "created a dataset", dataset)
    elif actor and not visible_datasets(actor).contains(dataset):
        raise InputError(f"The name “{name}” belongs to a dataset that you have no access to.")
    elif site and site.casefold() != dataset.site.casefold():
        raise InputError(f"“{name}” was not imported under that site. Choose another name.")
    return dataset


def totals(dataset: Dataset) -> dict[str, int]:
    return {
        **dataset.exams.aggregate(patients=Count("patient", distinct=True), exams=Count("pk")),
        "images": dataset.images.count(),
        **Breast.objects.filter(exam__dataset=dataset).aggregate(
            malignant_breasts=Count("pk", filter=Q(malignant=True)),
            other_breasts=Count("pk", filter=Q(malignant=False)),
            unknown_breasts=Count("pk", filter=Q(malignant=None)),
        ),
    }
