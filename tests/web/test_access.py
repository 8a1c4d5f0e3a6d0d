"""Every address, as every role and as an outsider."""

from importlib import import_module
from pkgutil import iter_modules

import pytest
from django.db import transaction
from django.urls import get_resolver, reverse

from readerstudy.reading.locking import lock_data
from readerstudy.studies.roles import add_member
from tests.factories import make_study, make_user, member
from tests.web import access

pytestmark = pytest.mark.django_db
SUBJECTS = [
    import_module(f"{access.__name__}.{each.name}") for each in iter_modules(access.__path__)
]
ROUTES = {
    route: roles
    for subject in SUBJECTS
    for routes, roles in subject.ALLOWED.items()
    for route in routes.split()
}
ALLAUTHS = ("account_", "mfa_", "socialaccount_", "openid_connect_")
OPEN_TO_ALL = {"home", "setup", "invitation"}


def test_the_table_above_is_complete():
    named = {name for name in get_resolver().reverse_dict if isinstance(name, str)}
    assert {name for name in named if not name.startswith(ALLAUTHS)} == {*ROUTES, *OPEN_TO_ALL}


def test_each_address_admits_exactly_its_roles(client):
    study = make_study()
    coordinator, reader = member(study, "coordinator").user, member(study)
    people = {
        "coordinator": coordinator,
        "reader": reader.user,
        "other reader": study.memberships.last().user,
        "other coordinator": make_user(can_coordinate=True),
        "administrator": make_user(is_superuser=True),
        "evaluator": make_user(),
        "researcher": make_user(),
        "outsider": make_user(),
        "anonymous": None,
    }
    for role in ("evaluator", "researcher"):
        add_member(study, people[role], role, coordinator)
    arguments = {
        route: values
        for subject in SUBJECTS
        for values in [subject.arguments(study, people)]
        for route in " ".join(subject.ALLOWED).split()
    }

    admitted = {route: set() for route in ROUTES}
    for role, user in people.items():
        client.force_login(user) if user else client.logout()
        for route in ROUTES:
            names = get_resolver().reverse_dict[route][0][0][1]
            path = reverse(route, kwargs={name: arguments[route][name] for name in names})
            response = client.get(path)
            if response.status_code == 405:
                # Otherwise the first to be let in would lock the study for the rest.
                with transaction.atomic():
                    response = client.post(path)
                    transaction.set_rollback(True)
            if response.status_code not in (403, 404) and "login" not in response.get(
                "Location", ""
            ):
                admitted[route].add(role)
    assert admitted == ROUTES


def test_results_wait_for_the_lock_and_hide_readers_names(client):
    study = make_study()
    researcher, coordinator = make_user(), member(study, "coordinator").user
    add_member(study, researcher, "researcher", coordinator)
    client.force_login(researcher)
    assert (
        "Results appear when"
        in client.get(reverse("results", args=[study.pk]) + "?download=zip", follow=True).text
    )
    lock_data(study, coordinator)
    page = client.get(reverse("results", args=[study.pk])).text
    assert "R01" in page
    assert member(study).user.username not in page
