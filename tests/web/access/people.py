ALLOWED = {"people new-invitation": {"administrator"}}


def arguments(study, people):
    return {"user_id": people["reader"].pk}
