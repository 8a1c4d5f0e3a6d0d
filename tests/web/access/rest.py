from readerstudy.jobs.queueing import enqueue
from tests.web.access import COORDINATORS, SIGNED_IN, ai, library, surveys


def routes(resource, actions):
    return " ".join(f"rest-{resource}-{action}" for action in actions.split())


WITH_THE_DATASET = {"coordinator", "administrator"}
ALLOWED = {
    # These lists are empty for whoever has nothing in them, which `test_rest.py` checks.
    "rest-docs rest-schema rest-datasets-list rest-exams-list rest-images-list rest-imports-list "
    "rest-studies-list rest-surveys-list": SIGNED_IN,
    "rest-models-list rest-models-imported rest-benchmarks-list rest-jobs-list rest-people-list "
    "rest-people-detail rest-people-invitation rest-models-added": COORDINATORS,
    routes("datasets", "detail totals search erase"): WITH_THE_DATASET,
    routes("exams", "detail truth erase"): WITH_THE_DATASET,
    routes("images", "detail hanging review blank"): WITH_THE_DATASET,
    routes(
        "models", "detail cancel resume predict predictions report export erase trial"
    ): WITH_THE_DATASET,
    "rest-benchmarks-detail": WITH_THE_DATASET,
    routes("imports", "detail files sheets reopen preview start report"): {"coordinator"},
    routes(
        "surveys",
        "detail respondents responses remove-imported close analysis results export audit",
    ): {"coordinator"},
    "rest-jobs-detail": {"coordinator"},
    routes("studies", "detail results reads export"): {"coordinator", "researcher"},
    routes(
        "studies",
        "design draw cases members remove-member check rehearsal launch progress flags deviations "
        "reading-log audit lock protocol-file",
    ): {"coordinator"},
}


def arguments(study, people):
    study.prediction_job = enqueue("nothing", "gpu")
    study.save()
    keys = {"study_id": study.pk, "user_id": people["reader"].pk, "job_id": study.prediction_job_id}
    return (
        ai.arguments(study, people)
        | library.arguments(study, people)
        | surveys.arguments(study, people)
        | keys
    )
