"""Every address, as every role and as an outsider."""

import pytest
from django.urls import get_resolver, reverse

from readerstudy.library.models import Image
from readerstudy.library.uploads import begin_upload
from readerstudy.reading.monitoring import lock_data
from readerstudy.studies.roles import add_member
from tests.factories import make_study, make_user, member

pytestmark = pytest.mark.django_db
COORDINATORS = {"coordinator", "other coordinator", "administrator"}
ALLOWED = {
    "people new-invitation dataset-access": {"administrator"},
    "library new-upload api-uploads models train new-study": COORDINATORS,
    "dataset exam api-exam-images api-image-level model": {"coordinator", "administrator"},
    "upload api-upload-files api-upload-start": {"coordinator"},
    "study study-cases study-design study-people study-member study-action": {"coordinator"},
    "results workbook": {"coordinator", "researcher"},
    "survey": {"evaluator"},
    "room api-worklist": {"reader", "other reader"},
    "api-open api-clock api-answer api-assignment-level": {"reader"},
}
ROUTES = {route: roles for routes, roles in ALLOWED.items() for route in routes.split()}
OPEN_TO_ALL = {"home", "setup", "invitation"}


def test_the_table_above_is_complete():
    named = {name for name in get_resolver().reverse_dict if isinstance(name, str)}
    assert {name for name in named if not name.startswith("account_")} == {*ROUTES, *OPEN_TO_ALL}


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
    image = Image.objects.first()
    arguments = {
        "study_id": study.pk,
        "dataset_id": image.dataset_id,
        "exam_id": image.breast.exam_id,
        "image_id": image.pk,
        "model_id": study.model_id,
        "user_id": reader.user_id,
        "membership_id": reader.pk,
        "assignment_id": reader.assignments.first().pk,
        "upload_id": begin_upload("Set", "", None, "4B", coordinator).pk,
        "action": "launch",
        "index": 0,
        "level": 0,
    }

    admitted = {route: set() for route in ROUTES}
    for role, user in people.items():
        client.force_login(user) if user else client.logout()
        for route in ROUTES:
            names = get_resolver().reverse_dict[route][0][0][1]
            path = reverse(route, kwargs={name: arguments[name] for name in names})
            response = client.get(path)
            if response.status_code == 405:
                response = client.post(path)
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
        "Results appear when" in client.get(reverse("workbook", args=[study.pk]), follow=True).text
    )
    lock_data(study, coordinator)
    page = client.get(reverse("results", args=[study.pk])).text
    assert "R01" in page
    assert member(study).user.username not in page
