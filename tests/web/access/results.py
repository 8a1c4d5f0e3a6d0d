ALLOWED = {"results": {"coordinator", "researcher"}, "rehearsal": {"coordinator"}}


def arguments(study, people):
    return {"study_id": study.pk}
