from tests.web.access import SIGNED_IN

ALLOWED = {"status": {"administrator"}, "health": SIGNED_IN | {"anonymous"}}


def arguments(study, people):
    return {}
