from readerstudy.surveys.models import Ticket
from tests.web.access import COORDINATORS, SIGNED_IN

ALLOWED = {
    "surveys new-survey": COORDINATORS,
    "survey-analyze": SIGNED_IN,
    "survey survey-links survey-results survey-import": {"coordinator"},
    "survey-answer": {"evaluator"},
    "survey-link": SIGNED_IN | {"anonymous"},
}


def arguments(study, people):
    survey = study.scheduled_surveys.get().survey
    return {"survey_id": survey.pk, "token": Ticket.objects.create(survey=survey).token}
