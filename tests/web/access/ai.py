from tests.web.access import COORDINATORS

ALLOWED = {"models train": COORDINATORS, "model": {"coordinator", "administrator"}}


def arguments(study, people):
    return {"model_id": study.model_id}
