"""Changes to a launched study. Each needs a reason, and is listed in the report."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.audit.models import record
from readerstudy.reading.locking import hold_open_study
from readerstudy.reading.models import Deviation
from readerstudy.reading.reads import has_seen_the_ai
from readerstudy.reading.worklist import Status
from readerstudy.studies import roles
from readerstudy.studies.case_list import library_changes
from readerstudy.studies.launching import reader_name
from readerstudy.studies.models import Assignment, Case, Membership, Role, Study
from readerstudy.studies.planning import planned_assignments
from readerstudy.studies.scheduling import is_barred

Kind = Deviation.Kind
_TRUTHS = {True: "malignant", False: "not malignant", None: "unknown"}


@contextmanager
def _deviating(study: Study, kind: str, reason: str, actor: User) -> Iterator[Deviation]:
    """The block makes the change and fills in the summary."""
    if not reason.strip():
        raise InputError("Give a reason. It will appear in the report.")
    with transaction.atomic():
        hold_open_study(study)
        deviation = Deviation(
            study=study, kind=kind, at=timezone.now(), actor=actor, reason=reason.strip()
        )
        yield deviation
        deviation.save()
        action = deviation.get_kind_display().lower()
        record(actor, action, study, new=deviation.summary, reason=deviation.reason)


def withdraw_reader(reader: Membership, reason: str, actor: User) -> None:
    with _deviating(reader.study, Kind.WITHDRAWAL, reason, actor) as deviation:
        deviation.summary = _withdraw(reader)


def _withdraw(reader: Membership) -> str:
    reader.refresh_from_db()
    if reader.is_withdrawn:
        raise InputError(f"{reader.user} has already been withdrawn.")
    reader.is_withdrawn = True
    reader.save()
    answered = reader.assignments.filter(status=Status.ANSWERED, session__gt=0).count()
    return f"{reader.pseudonym} was withdrawn after {answered} reads."


def replace_reader(
    reader: Membership, user: User, site: str, reason: str, actor: User
) -> Membership:
    """The newcomer takes the same place in the design, and starts from its beginning."""
    study = reader.study
    with _deviating(study, Kind.REPLACEMENT, reason, actor) as deviation:
        if roles.readers(study).filter(user=user).exists():
            raise InputError(f"{user} is already a reader in this study.")
        if successor := roles.readers(study).filter(replaces=reader).first():
            raise InputError(f"{successor.user} has already replaced {reader.user}.")
        if study.protocol.bar_own_site and not site:
            raise InputError("Give the new reader a site, so that they can be barred from it.")
        withdrawal = (
            "" if roles.readers(study).get(pk=reader.pk).is_withdrawn else _withdraw(reader)
        )
        pseudonym = reader_name(roles.readers(study).count() + 1)
        newcomer = study.memberships.create(
            user=user, role=Role.READER, site=site, pseudonym=pseudonym, replaces=reader
        )
        roles.refuse_if_unblinded(user)
        _add(study, ((each, newcomer, case, each.position) for each, case in _seat(reader)))
        if not newcomer.assignments.filter(session__gt=0).exists():
            raise InputError(f"{user} would be barred from every case.")
        deviation.summary = f"{withdrawal} {pseudonym} replaces {reader.pseudonym}.".strip()
    return newcomer


def _seat(reader: Membership) -> Iterator[tuple[Assignment, Case]]:
    """A reader's place in the design before any barring, each slot with the case now in it."""
    study = reader.study
    while reader.replaces:
        reader = reader.replaces
    founders, cases = list(roles.readers(study).filter(replaces=None)), study.cases.in_bulk()
    schedule = planned_assignments(study, founders, study.protocol.changed(bar_own_site=False))
    for slot in schedule[founders.index(reader)]:
        case = slot.case
        while case.stand_in_id:
            case = cases[case.stand_in_id]
        if not case.is_excluded:
            yield slot, case


def _add(study: Study, copies: Iterable[tuple[Assignment, Membership, Case, int]]) -> None:
    Assignment.objects.bulk_create(
        Assignment(
            reader=reader, case=case, arm=like.arm, session=like.session, position=at, is_added=True
        )
        for like, reader, case, at in copies
        if like.is_practice or not is_barred(study.protocol, reader.site, case.attributes["site"])
    )


def exclude_case(case: Case, reason: str, actor: User, *, use_reserve: bool = False) -> None:
    """Its answers are kept but not analysed. A reserve joins the end of each session."""
    study = case.study
    with _deviating(study, Kind.EXCLUSION, reason, actor) as deviation:
        if not study.cases.filter(pk=case.pk, is_excluded=False).update(is_excluded=True):
            raise InputError(f"{case} has already been excluded.")
        case.assignments.filter(status__lt=Status.ANSWERED).update(status=Status.CANCELLED)
        deviation.summary = f"{case} was excluded."
        if use_reserve:
            deviation.summary += f" Reserve {_call_reserve(case)} takes its place."


def _call_reserve(case: Case) -> Case:
    study = case.study
    reserve = study.cases.filter(
        purpose=Case.Purpose.RESERVE, stratum=case.stratum, is_excluded=False, assignments=None
    ).first()
    schedule = list(case.assignments.filter(session__gt=0, reader__is_withdrawn=False))
    if reserve is None or not schedule:
        raise InputError(f"No reserve is left that could take the place of {case}.")
    readers = roles.readers(study).annotate(last=Max("assignments__position")).in_bulk()
    copies = []
    for each in schedule:
        reader = readers[each.reader_id]
        reader.last += 1
        copies.append((each, reader, reserve, reader.last))
    _add(study, copies)
    study.cases.filter(pk=case.pk).update(stand_in=reserve)
    return reserve


def correct_truth(case: Case, sides: Mapping[str, bool | None], reason: str, actor: User) -> None:
    lesions = [lesion for lesion in case.truth["lesions"] if sides.get(lesion["side"])]
    _change_truth(case, {"sides": dict(sides), "lesions": lesions}, reason, actor)


def adopt_library_truth(case: Case, reason: str, actor: User) -> None:
    """Take over the truth and lesions as they now stand in the library."""
    truths = {change.case: change.truth for change in library_changes(case.study)}
    _change_truth(case, truths.get(case, case.truth), reason, actor)


def _change_truth(case: Case, truth: dict[str, Any], reason: str, actor: User) -> None:
    with _deviating(case.study, Kind.TRUTH, reason, actor) as deviation:
        case.refresh_from_db()
        sides = truth["sides"]
        if set(sides) != set(case.sides) or (None in sides.values() and not any(sides.values())):
            raise InputError(f"That would leave the truth of {case} unknown. Exclude it instead.")
        if truth == case.truth:
            raise InputError(f"That is already the truth of {case}.")
        deviation.summary = f"{case}: from {describe_truth(case.truth)} to {describe_truth(truth)}."
        case.corrected_truth = truth
        case.save()


def describe_truth(truth: Mapping[str, Any]) -> str:
    sides = [f"{side} {_TRUTHS[truth['sides'][side]]}" for side in "RL" if side in truth["sides"]]
    outlines = len(truth["lesions"])
    return ", ".join(sides) + (f" ({outlines} outlined)" if outlines else "")


def reopen_read(assignment: Assignment, reason: str, actor: User) -> None:
    """The reader's next attempt gives the rating, and the first still gives the time."""
    with _deviating(assignment.reader.study, Kind.REOPENING, reason, actor) as deviation:
        assignment.refresh_from_db()
        reader, case = assignment.reader, assignment.case
        if assignment.status != Status.ANSWERED or reader.is_withdrawn or case.is_excluded:
            raise InputError("Only an answered read of a current reader and case can be reopened.")
        if has_seen_the_ai(assignment):
            raise InputError(
                f"{reader.user} has seen the AI’s output for {case}, so another read of it "
                "would not be unassisted."
            )
        assignment.set_status(Status.REOPENED)
        deviation.summary = f"The {assignment.arm} read of {case} by {reader.pseudonym}."


def unblind(study: Study, reason: str, actor: User) -> None:
    """Let this study's coordinators see results while reading goes on."""
    with _deviating(study, Kind.UNBLINDING, reason, actor) as deviation:
        schedule = Assignment.objects.filter(reader__study=study, session__gt=0)
        answered = schedule.filter(status=Status.ANSWERED).count()
        deviation.summary = f"After {answered:,} of {schedule.count():,} reads."


def is_unblinded(study: Study) -> bool:
    return study.deviations.filter(kind=Kind.UNBLINDING).exists()
