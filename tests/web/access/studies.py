from tests.factories import member
from tests.web.access import COORDINATORS

ALLOWED = {
    "new-study": COORDINATORS,
    "study study-cases study-design study-people study-member study-action": {"coordinator"},
}


def arguments(study, people):
    return {"study_id": study.pk, "membership_id": member(study).pk, "action": "launch"}
