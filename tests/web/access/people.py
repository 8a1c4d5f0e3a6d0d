from tests.web.access import SIGNED_IN

ALLOWED = {"people person audit": {"administrator"}, "account": SIGNED_IN}


def arguments(study, people):
    return {"user_id": people["reader"].pk}
