import re

import pytest

from benchmarks.harness.client import PASSWORD
from readerstudy.accounts.models import User
from readerstudy.accounts.people import setup_token
from tests.factories import make_draft, make_study, make_user, member

pytestmark = pytest.mark.django_db
ADMINISTRATOR = {"username": "first", "password1": PASSWORD, "password2": PASSWORD}


def test_a_new_install_leads_to_one_administrator(client):
    assert client.get("/", follow=True).request["PATH_INFO"] == "/setup/"
    client.post("/setup/", ADMINISTRATOR)
    assert client.post("/setup/", ADMINISTRATOR | {"username": "second"}).status_code == 404
    assert User.objects.get().is_superuser
    assert client.get("/accounts/signup/").status_code == 404


def test_a_public_install_asks_for_the_consoles_token(client, settings):
    settings.PUBLIC_URL = "http://localhost"
    assert client.post("/setup/?token=guess", ADMINISTRATOR).status_code == 403
    client.post(f"/setup/?token={setup_token()}", ADMINISTRATOR)
    assert User.objects.count() == 1


def invite(client, study, **fields):
    client.force_login(member(study, "coordinator").user)
    fields = {"new-username": "Invited", "new-roles": "reader", "invite": ""} | fields
    return client.post(f"/studies/{study.pk}/people/", fields, follow=True).text


def test_an_invitation_works_once_and_its_sender_cannot_take_the_account_back(client):
    study = make_draft()
    (link,) = re.findall(r'class="link">(.*?)<', invite(client, study))
    client.logout()
    form = client.get(link, follow=True).request["PATH_INFO"]
    client.post(form, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert "no longer works" in client.get(link, follow=True).text
    assert client.post("/accounts/login/", {"login": "invited", "password": PASSWORD}).url == "/"

    client.force_login(member(study, "coordinator").user)
    page = client.post(
        f"/studies/{study.pk}/people/{study.memberships.last().pk}/", follow=True
    ).text
    assert "Only an administrator" in page
    assert "/invitations/" not in page


def test_names_stay_text_and_are_unique_whatever_their_case(client):
    study = make_draft()
    page = invite(client, study, **{"new-name": "<script>alert(1)</script>"})
    assert "<script>alert" not in page
    assert "&lt;script&gt;alert" in page
    assert "already has that username" in invite(client, study, **{"new-username": "INVITED"})


def test_after_launch_others_can_join_but_not_readers(client):
    study = make_study()
    assert "reader is not one of the available choices" in invite(client, study)
    assert not User.objects.filter(username="Invited").exists()
    assert "/invitations/" in invite(client, study, **{"new-roles": "evaluator"})


def test_guessing_passwords_is_rate_limited(client):
    make_user("target")
    for _ in range(6):
        client.post("/accounts/login/", {"login": "target", "password": "wrong"})
    assert (
        "Too many"
        in client.post("/accounts/login/", {"login": "target", "password": PASSWORD}).text
    )


def test_a_password_can_be_changed(client):
    user = make_user()
    client.force_login(user)
    fields = {
        "oldpassword": PASSWORD,
        "password1": "something else 42",
        "password2": "something else 42",
    }
    assert client.post("/accounts/password/", fields, follow=True).status_code == 200
    user.refresh_from_db()
    assert user.check_password("something else 42")
