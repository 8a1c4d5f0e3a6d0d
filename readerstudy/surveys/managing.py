"""What a survey's managers do: create, invite, import, close, and choose how it is analysed."""

import hashlib
from collections.abc import Sequence
from typing import Any

import pandas as pd
from django.db import transaction

from evaluation import ueq
from evaluation.errors import InputError
from evaluation.ueq.questionnaire import NEUTRAL
from readerstudy.accounts.models import User
from readerstudy.audit.models import record
from readerstudy.surveys.anonymity import forget_people, store_unlinked
from readerstudy.surveys.models import Response, Survey, Ticket

MAX_LINKS = 1000
MAX_RESPONSES = 10_000


@transaction.atomic
def create_survey(actor: User, **settings: Any) -> Survey:
    survey = Survey(owner=actor, **settings)
    if survey.language not in survey.questionnaire.languages:
        raise InputError(
            f"The {survey.questionnaire.abbreviation} is not offered in that language."
        )
    survey.save()
    record(actor, "created a survey", survey, new=settings)
    return survey


def lock_open(survey: Survey) -> None:
    survey.lock_row()
    if survey.is_closed:
        raise InputError("The survey has closed.")


def _lock_for_guests(survey: Survey) -> None:
    lock_open(survey)
    if not survey.takes_guests:
        raise InputError("Who answers this survey is fixed, so nobody can be added.")


@transaction.atomic
def invite(survey: Survey, usernames: Sequence[str], actor: User) -> None:
    _lock_for_guests(survey)
    for name in usernames:
        if not (user := User.objects.filter(username__iexact=name, is_active=True).first()):
            raise InputError(f"Nobody has the username “{name}”. A link needs no account.")
        survey.tickets.get_or_create(user=user)
    record(actor, "invited to a survey", survey, new=list(usernames))


@transaction.atomic
def make_links(survey: Survey, count: int, actor: User) -> None:
    _lock_for_guests(survey)
    if not 0 < count <= MAX_LINKS - survey.tickets.filter(user=None).count():
        raise InputError(f"A survey has from 1 to {MAX_LINKS:,} links.")
    Ticket.objects.bulk_create(Ticket(survey=survey) for _ in range(count))
    record(actor, "made survey links", survey, count=count)


def check_import(survey: Survey, file: ueq.ResponseFile) -> None:
    if (given := file.responses.questionnaire) != survey.questionnaire:
        own = survey.questionnaire.abbreviation
        raise InputError(f"The file holds the {given.abbreviation}, and this survey the {own}.")
    if survey.responses.count() + len(file.responses) > MAX_RESPONSES:
        raise InputError(f"A survey can import up to {MAX_RESPONSES:,} responses.")
    if _digest_as_typed(file) in survey.imported_files:
        raise InputError("These responses have already been imported.")


def digest(file: ueq.ResponseFile) -> str:
    """Of the answers as they were read, in any order."""
    return _digest(file.responses.answers)


def _digest_as_typed(file: ueq.ResponseFile) -> str:
    """The same whichever polarity was chosen."""
    answers = file.responses.answers.copy()
    flipped = sorted({column.item - 1 for column in file.mapping if column.is_flipped})
    answers.iloc[:, flipped] = 2 * NEUTRAL - answers.iloc[:, flipped]
    return _digest(answers)


def _digest(answers: pd.DataFrame) -> str:
    rows = sorted(map(str, answers.to_numpy().tolist()))
    return hashlib.sha256("".join(rows).encode()).hexdigest()


@transaction.atomic
def import_responses(survey: Survey, file: ueq.ResponseFile, actor: User) -> None:
    _lock_for_guests(survey)
    check_import(survey, file)
    read = file.responses
    rows = zip(
        read.answers.to_numpy(),
        read.importance.to_dict("records"),
        read.people,
        file.groups,
        strict=True,
    )
    responses = [
        Response(
            survey=survey,
            answers=[int(each) if each in ueq.ANSWERS else None for each in answers],
            importance={name: int(each) for name, each in ratings.items() if each in ueq.ANSWERS},
            background={"group": group} if group else {},
            person=person,
            is_imported=True,
        )
        for answers, ratings, person, group in rows
    ]
    survey.imported_files.append(_digest_as_typed(file))
    survey.save()
    if survey.is_anonymous:
        store_unlinked(survey, responses)
    else:
        Response.objects.bulk_create(responses)
    record(actor, "imported responses", survey, count=len(responses), notes=file.notes)


@transaction.atomic
def remove_imported(survey: Survey, actor: User) -> None:
    """So that a file read the wrong way can be imported again."""
    lock_open(survey)
    count, _ = survey.responses.filter(is_imported=True).delete()
    survey.imported_files = []
    survey.save()
    record(actor, "removed imported responses", survey, count=count)


@transaction.atomic
def close_survey(survey: Survey, actor: User | None) -> None:
    """Final: results from before and after a reopening would reveal the latecomers' answers."""
    lock_open(survey)
    survey.is_closed = True
    survey.save()
    survey.tickets.update(draft={})
    if survey.is_anonymous:
        forget_people(survey)
    record(actor, "closed a survey", survey, responses=survey.responses.count())


@transaction.atomic
def choose_analysis(survey: Survey, actor: User, benchmark: str, exclusion_reason: str) -> None:
    """Exclusion takes every flagged response or none, so that nobody can be picked out."""
    survey.lock_row()
    old = {"benchmark": survey.benchmark, "exclusion_reason": survey.exclusion_reason}
    survey.benchmark = survey.questionnaire.edition(benchmark)
    survey.exclusion_reason = exclusion_reason.strip()
    survey.save()
    new = {name: getattr(survey, name) for name in old}
    record(actor, "chose a survey’s analysis", survey, old=old, new=new)
