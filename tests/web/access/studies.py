from tests.factories import member
from tests.web.access import COORDINATORS

ALLOWED = {
    "new-study": COORDINATORS,
    "study study-action study-protocol study-protocol-file study-section study-people "
    "study-member reading-log study-deviations new-deviation study-audit": {"coordinator"},
}


def arguments(study, people):
    return {
        "study_id": study.pk,
        "membership_id": member(study).pk,
        "action": "launch",
        "name": "cases",
        "kind": "withdrawal",
    }
