"""Taking responses."""

from evaluation.errors import InputError
from evaluation.ueq import ANSWERS
from readerstudy.accounts.models import User
from readerstudy.surveys.models import Survey


def has_responded(survey: Survey, respondent: User) -> bool:
    return survey.responses.filter(respondent=respondent).exists()


def respond(survey: Survey, respondent: User, answers: list[int]) -> None:
    """Sending the same answers twice is harmless; different ones never replace the first."""
    if len(answers) != len(survey.questionnaire.items) or not set(answers) <= set(ANSWERS):
        raise InputError("Every item needs an answer from 1 to 7.")
    stored, _ = survey.responses.get_or_create(respondent=respondent, defaults={"answers": answers})
    if stored.answers != answers:
        raise InputError("You have already answered, and your first answers were kept.")
