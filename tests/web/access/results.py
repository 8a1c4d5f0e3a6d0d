ALLOWED = {"results workbook": {"coordinator", "researcher"}}


def arguments(study, people):
    return {"study_id": study.pk}
