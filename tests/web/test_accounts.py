"""Blocking, second factors, email, OpenID Connect and the audit trail."""

import csv
import io
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from allauth.account.models import EmailAddress
from allauth.mfa.totp.internal.auth import (
    format_hotp_value,
    hotp_value,
    yield_hotp_counters_from_time,
)
from django.contrib.auth.tokens import default_token_generator
from django.test import Client
from knox.models import AuthToken

from benchmarks.harness.client import PASSWORD
from readerstudy.accounts import people
from readerstudy.accounts.models import User
from readerstudy.accounts.tokens import create_token
from readerstudy.audit.models import record
from tests.factories import make_study, make_user, member

pytestmark = pytest.mark.django_db


@pytest.fixture
def administrator():
    client = Client()
    client.force_login(make_user("root", is_superuser=True))
    return client


def sign_in(client, user):
    return client.post("/accounts/login/", {"login": user.username, "password": PASSWORD})


def is_signed_in(client):
    return client.get("/").status_code == 200


def test_blocking_ends_a_session_and_is_on_record(client, administrator):
    user = make_user()
    sign_in(client, user)
    administrator.post(f"/people/{user.pk}/", {"save": ""})
    assert not is_signed_in(client)
    assert sign_in(client, user).url == "/accounts/inactive/"
    assert "is_active: false" in administrator.get("/audit/?q=changed+account").text
    root = User.objects.get(username="root")
    assert "keeps one" in administrator.post(f"/people/{root.pk}/", {"save": ""}, follow=True).text


def test_a_reader_cannot_be_made_an_administrator(administrator):
    reader = member(make_study()).user
    fields = {"save": "", "is_active": "on", "is_superuser": "on"}
    assert "the truth" in administrator.post(f"/people/{reader.pk}/", fields, follow=True).text
    assert not User.objects.get(pk=reader.pk).is_superuser


def test_a_second_factor_is_asked_for_until_an_administrator_removes_it(client, administrator):
    user = make_user(email="a@study.example")
    sign_in(client, user)
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    secret = client.get("/accounts/2fa/totp/activate/").context["form"].secret
    code = format_hotp_value(hotp_value(secret, next(yield_hotp_counters_from_time())))
    assert (
        "Recovery Codes"
        in client.post("/accounts/2fa/totp/activate/", {"code": code}, follow=True).text
    )
    client.logout()
    assert sign_in(client, user).url == "/accounts/2fa/authenticate/"
    assert not is_signed_in(client)
    client.post("/accounts/2fa/authenticate/", {"code": code})
    assert is_signed_in(client)
    client.logout()
    administrator.post(f"/people/{user.pk}/", {"second_factor": ""})
    assert sign_in(client, user).url == "/"


def test_with_email_invitations_and_resets_are_sent(client, administrator, settings, mailoutbox):
    assert "sends no email" in client.get("/accounts/password/reset/").text
    settings.SENDS_EMAIL = True
    administrator.post("/people/", {"username": "new", "email": "New@study.example"})
    assert (
        "already has that email"
        in administrator.post("/people/", {"username": "b", "email": "new@study.example"}).text
    )
    assert (mailoutbox[0].to, "/invitations/" in mailoutbox[0].body) == (
        ["new@study.example"],
        True,
    )

    user = make_user(email="forgetful@study.example")
    client.post("/accounts/password/reset/", {"email": user.email})
    form = client.get(re.search(r"/accounts/password/reset/key/\S+", mailoutbox[1].body)[0]).url
    client.post(
        form, {"password1": "a new long password", "password2": "a new long password"}, follow=True
    )
    assert User.objects.get(pk=user.pk).check_password("a new long password")


class IdentityProvider(BaseHTTPRequestHandler):
    def do_GET(self):
        base = f"http://127.0.0.1:{self.server.server_port}"
        paths = {
            f"{name}_endpoint": f"{base}/{name}" for name in ("authorization", "token", "userinfo")
        }
        replies = {"/token": {"access_token": "t"}, "/userinfo": {"sub": "42"}}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(replies.get(self.path, paths | {"issuer": base})).encode())

    do_POST = do_GET  # noqa: N815


def test_openid_connect_signs_in_only_an_account_that_linked_it(client, settings, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = HTTPServer(("127.0.0.1", 0), IdentityProvider)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = {"server_url": f"http://127.0.0.1:{server.server_port}"}
    app = {
        "provider_id": "institution",
        "name": "Uni",
        "client_id": "c",
        "secret": "s",
        "settings": address,
    }
    settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [app]}}

    def through_the_provider(process):
        sent_to = client.post(f"/accounts/oidc/institution/login/?process={process}").url
        (state,) = parse_qs(urlsplit(sent_to).query)["state"]
        callback = f"/accounts/oidc/institution/login/callback/?code=c&state={state}"
        return client.get(callback, follow=True).text

    user = make_user()
    assert "Sign in with Uni" in client.get("/accounts/login/").text
    assert "No account is linked" in through_the_provider("login")
    sign_in(client, user)
    through_the_provider("connect")
    client.logout()
    through_the_provider("login")
    server.shutdown()
    assert (is_signed_in(client), User.objects.count()) == (True, 1)


def test_the_trail_is_searched_and_exported_as_text(administrator):
    user = make_user()
    record(user, "corrected", user, old="=1+1", new="Müller", reason="A typo")
    assert "A typo" in administrator.get("/audit/?q=Müller").text
    assert "A typo" not in administrator.get("/audit/?q=Müller+absent").text
    (row,) = csv.DictReader(io.StringIO(b"".join(administrator.get("/audit/?q=typo&csv")).decode()))
    assert (row["who"], row["old"], row["new"], row["why"]) == (
        user.username,
        "'=1+1",
        "Müller",
        "A typo",
    )


def test_an_invitation_ends_with_a_newer_one_or_a_promotion():
    coordinator, administrator = make_user(can_coordinate=True), make_user(is_superuser=True)
    people.invite(guest := User(username="guest"), coordinator)
    first, second = (people.issue_invitation(guest, coordinator)["token"] for _ in range(2))
    assert [default_token_generator.check_token(guest, t) for t in (first, second)] == [False, True]
    people.change_account(guest, administrator, is_superuser=True)
    assert not default_token_generator.check_token(guest, second)
    assert not people.may_issue_invitation(guest, coordinator)


def test_a_former_address_gets_no_links_and_unblocking_revives_nothing(client):
    user, administrator = make_user(email="old@a.example"), make_user(is_superuser=True)
    EmailAddress.objects.create(user=user, email=user.email)
    client.force_login(user)
    create_token(user)
    people.change_account(user, administrator, email="new@a.example", is_active=False)
    people.change_account(user, administrator, is_active=True)
    assert client.get("/").status_code == 302
    assert (EmailAddress.objects.count(), AuthToken.objects.count()) == (0, 0)
