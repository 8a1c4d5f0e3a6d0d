from tests.web.access import SIGNED_IN

ALLOWED = {"analyze plan": SIGNED_IN}


def arguments(study, people):
    return {}
