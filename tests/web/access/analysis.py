ALLOWED = {}


def arguments(study, people):
    return {}
