"""Taking responses. Nothing here is timed or audited, so that it suits anonymous surveys too."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from evaluation.errors import InputError
from evaluation.ueq import ANSWERS, simulate_responses
from readerstudy.accounts.models import User
from readerstudy.surveys.anonymity import store_unlinked
from readerstudy.surveys.managing import close_survey, lock_open
from readerstudy.surveys.models import Response, Survey, Ticket


def ticket_of(survey: Survey, user: User) -> Ticket:
    return survey.tickets.get_or_create(user=user)[0]


def has_responded(survey: Survey, user: User) -> bool:
    return survey.tickets.filter(user=user, is_used=True).exists()


def keep_draft(ticket: Ticket, draft: dict[str, Any]) -> None:
    """An anonymous survey's drafts stay in the browser."""
    waiting = {"is_used": False, "survey__is_anonymous": False, "survey__is_closed": False}
    Ticket.objects.filter(pk=ticket.pk, **waiting).update(draft=draft)


@transaction.atomic
def respond(ticket: Ticket, answers: list[int], **extras: Any) -> None:
    """Later answers never replace the first. `extras` are further fields of the response."""
    survey = ticket.survey
    lock_open(survey)
    if len(answers) != len(survey.questionnaire.items) or not set(answers) <= set(ANSWERS):
        raise InputError("Every item needs an answer from 1 to 7.")
    if not survey.tickets.filter(pk=ticket.pk, is_used=False).update(is_used=True, draft={}):
        if Response.objects.filter(ticket=ticket, answers=answers).exists():
            return
        raise InputError("This has already been answered, and the first answers were kept.")
    response = Response(survey=survey, ticket=ticket, answers=answers, **extras)
    if survey.is_anonymous:
        store_unlinked(survey, [response])
    else:
        response.save()


@transaction.atomic
def simulate_survey(survey: Survey, people: Sequence[User], seed: int) -> None:
    """Fill it and close it, so that no real response can join the simulated ones."""
    if survey.responses.exists():
        raise InputError("The survey already has responses.")
    survey.is_simulated = True
    survey.save()
    simulated = simulate_responses(survey.questionnaire, len(people), seed)
    for person, answers in zip(people, simulated, strict=True):
        respond(ticket_of(survey, person), answers)
    close_survey(survey, None)
