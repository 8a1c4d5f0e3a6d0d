ALLOWED = {"survey": {"evaluator"}}


def arguments(study, people):
    return {"study_id": study.pk}
