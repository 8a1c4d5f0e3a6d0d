"""Creating and finding datasets, and their rule for truth from BI-RADS."""

from django.db import transaction
from django.db.models import QuerySet

from evaluation import birads
from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.audit.models import record
from readerstudy.library.changes import judge
from readerstudy.library.labels import LabelSheet
from readerstudy.library.models import Breast, Dataset, Lesion, TruthSource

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
        raise InputError(f"“{name}” has another site. Change it in its settings, or the name here.")
    return dataset


def adopt_birads_rule(dataset: Dataset, sheet: LabelSheet, actor: User | None) -> None:
    """Take what a sheet decides, unless that would change truth which the dataset already has."""
    dataset.refresh_from_db()
    cut, choices = merged_birads_rule(dataset, sheet)
    set_birads_rule(dataset, cut, choices, actor)


def merged_birads_rule(dataset: Dataset, sheet: LabelSheet) -> tuple[str, dict[str, bool]]:
    cut, choices = dataset.birads_cut, dataset.birads_choices
    if not any(label.source == TruthSource.BIRADS and label.birads for label in sheet.labels):
        return cut, choices
    if cut and sheet.birads_cut not in ("", cut):
        raise InputError(
            f"“{dataset}” counts BI-RADS {cut} and above as malignant. Choose that cut, or change "
            "it in the dataset’s settings."
        )
    for category, malignant in sheet.birads_choices.items():
        if choices.get(category, malignant) != malignant:
            raise InputError(
                f"“{dataset}” counts BI-RADS {category} the other way. Change that in its settings."
            )
    return cut or sheet.birads_cut or birads.DEFAULT_CUT, {**choices, **sheet.birads_choices}


@transaction.atomic
def set_birads_rule(
    dataset: Dataset, cut: str, choices: dict[str, bool], actor: User | None
) -> None:
    """Every truth that comes from BI-RADS follows, so a dataset never holds two definitions."""
    old, new = [dataset.birads_cut, dataset.birads_choices], [cut, choices]
    if old == new:
        return
    dataset.birads_cut, dataset.birads_choices = cut, choices
    dataset.save(update_fields=["birads_cut", "birads_choices"])
    breasts = Breast.objects.filter(
        exam__dataset=dataset, truth_source=TruthSource.BIRADS, is_corrected=False
    )
    lesions = Lesion.objects.filter(image__dataset=dataset).exclude(birads="")
    for category in ("", "0", *birads.SCORES):
        for rows in (breasts, lesions):
            rows.filter(birads=category).update(malignant=judge(dataset, category))
    record(actor, "set the BI-RADS rule", dataset, old=old, new=new)
