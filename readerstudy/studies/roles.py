"""Who takes part in a study, and keeping its readers away from the truth."""

from django.db import transaction
from django.db.models import Q, QuerySet

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.audit.models import record
from readerstudy.library.models import Dataset, Image
from readerstudy.studies.drafting import lock_draft
from readerstudy.studies.models import Case, Membership, Role, Study

_SEE_TRUTH = (Role.COORDINATOR, Role.RESEARCHER)


def readers(study: Study) -> QuerySet[Membership]:
    return study.memberships.filter(role=Role.READER)


def unblinded_readers(study: Study) -> QuerySet[User]:
    """Readers who could look up the truth, in any dataset or study that has the same images."""
    hashes = Case.images.through.objects.filter(case__study=study).values("image__pixel_hash")
    datasets = Image.objects.filter(pixel_hash__in=hashes).values("dataset")
    others = Case.objects.filter(images__pixel_hash__in=hashes).exclude(study=study).values("study")
    informed = Membership.objects.filter(
        Q(study=study, role=Role.COORDINATOR) | Q(study__in=others, role__in=_SEE_TRUTH)
    ).values("user")
    return User.objects.filter(
        Q(is_superuser=True) | Q(pk__in=informed) | Q(datasets__in=datasets),
        pk__in=readers(study).values("user"),
    ).distinct()


def refuse_if_unblinded(user: User) -> None:
    reading = Study.objects.filter(
        state=Study.State.OPEN, memberships__user=user, memberships__role=Role.READER
    )
    if any(unblinded_readers(study).contains(user) for study in reading):
        raise InputError(f"That would show {user} the truth of cases that they are reading.")


@transaction.atomic
def add_member(study: Study, user: User, role: str, actor: User) -> None:
    if role == Role.READER:
        lock_draft(study)
    _, added = study.memberships.get_or_create(user=user, role=role)
    if role in _SEE_TRUTH:
        refuse_if_unblinded(user)
    if added:
        record(actor, "added a member", study, user=user.pk, role=role)


@transaction.atomic
def remove_member(membership: Membership, actor: User) -> None:
    if membership.role == Role.READER:
        lock_draft(membership.study)
    if membership.role == Role.COORDINATOR and membership.user == actor:
        raise InputError("Another coordinator has to remove you, so that the study keeps one.")
    record(
        actor, "removed a member", membership.study, user=membership.user_id, role=membership.role
    )
    membership.delete()


@transaction.atomic
def grant_dataset(dataset: Dataset, user: User, actor: User) -> None:
    dataset.members.add(user)
    refuse_if_unblinded(user)
    record(actor, "granted access", dataset, user=user.pk)


@transaction.atomic
def revoke_dataset(dataset: Dataset, user: User, actor: User) -> None:
    dataset.members.remove(user)
    record(actor, "revoked access", dataset, user=user.pk)
