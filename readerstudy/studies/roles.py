"""Who takes part in a study, and keeping its readers away from the truth."""

from django.db import transaction
from django.db.models import Q, QuerySet

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.audit.models import record
from readerstudy.library.models import Dataset, Image
from readerstudy.studies.drafting import lock_draft
from readerstudy.studies.models import CaseImage, Membership, Role, Study

SEE_TRUTH = (Role.COORDINATOR, Role.RESEARCHER)


def readers(study: Study) -> QuerySet[Membership]:
    return study.memberships.filter(role=Role.READER)


def coordinated_studies(user: User) -> QuerySet[Study]:
    return Study.objects.filter(memberships__user=user, memberships__role=Role.COORDINATOR)


def _pixel_hashes(study: Study) -> QuerySet:
    return CaseImage.objects.filter(case__study=study).values("image__pixel_hash")


def _others_with_the_same_images(study: Study) -> QuerySet:
    shared = CaseImage.objects.filter(image__pixel_hash__in=_pixel_hashes(study))
    return shared.exclude(case__study=study).values("case__study")


def unblinded_readers(study: Study) -> QuerySet[User]:
    """Readers who could look up the truth, in any dataset or study that has the same images."""
    datasets = Image.objects.filter(pixel_hash__in=_pixel_hashes(study)).values("dataset")
    informed = Membership.objects.filter(
        Q(study=study, role=Role.COORDINATOR)
        | Q(study__in=_others_with_the_same_images(study), role__in=SEE_TRUTH)
    ).values("user")
    return User.objects.filter(
        Q(is_superuser=True) | Q(pk__in=informed) | Q(datasets__in=datasets),
        pk__in=readers(study).filter(is_withdrawn=False).values("user"),
    ).distinct()


def readers_of_the_same_images(study: Study) -> QuerySet[Membership]:
    elsewhere = Membership.objects.filter(
        study__in=_others_with_the_same_images(study), role=Role.READER
    ).exclude(pseudonym="")
    if study.locked_at:
        elsewhere = elsewhere.filter(study__launched_at__lt=study.locked_at)
    return readers(study).filter(user__in=elsewhere.values("user"))


def is_unblinded_somewhere(user: User) -> bool:
    reading = Study.objects.filter(
        state=Study.State.OPEN, memberships__user=user, memberships__role=Role.READER
    )
    return any(unblinded_readers(study).contains(user) for study in reading)


def refuse_if_unblinded(user: User) -> None:
    if is_unblinded_somewhere(user):
        raise InputError(f"That would show {user} the truth of cases that they are reading.")


@transaction.atomic
def add_member(study: Study, user: User, role: str, actor: User, site: str = "") -> Membership:
    """Adding a reader again changes their site."""
    if role == Role.READER:
        lock_draft(study)
    membership, added = study.memberships.get_or_create(user=user, role=role)
    if role in SEE_TRUTH:
        refuse_if_unblinded(user)
    if added:
        record(actor, "added a member", study, user=user.username, role=role)
    if role == Role.READER and site != membership.site:
        record(actor, "set a site", study, user=user.username, old=membership.site, new=site)
        membership.site = site
        membership.save()
    return membership


@transaction.atomic
def remove_member(membership: Membership, actor: User) -> None:
    if membership.role == Role.READER:
        lock_draft(membership.study)
    if membership.role == Role.COORDINATOR and membership.user == actor:
        raise InputError("Another coordinator has to remove you, so that the study keeps one.")
    details = {"user": membership.user.username, "role": membership.role}
    record(actor, "removed a member", membership.study, **details)
    membership.delete()


@transaction.atomic
def grant_dataset(dataset: Dataset, user: User, actor: User) -> None:
    dataset.members.add(user)
    refuse_if_unblinded(user)
    record(actor, "granted access", dataset, user=user.username)


@transaction.atomic
def revoke_dataset(dataset: Dataset, user: User, actor: User) -> None:
    dataset.members.remove(user)
    record(actor, "revoked access", dataset, user=user.username)
