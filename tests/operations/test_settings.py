"""Settings, as a new process reads them."""

import os
import runpy
import stat
import sys

import pytest
from django.core.exceptions import ImproperlyConfigured

from benchmarks.harness.processes import run
from readerstudy.settings import variables


@pytest.fixture
def load(monkeypatch, tmp_path):
    def load(**given):
        for name in [name for name in os.environ if name.startswith(variables.PREFIX)]:
            monkeypatch.delenv(name)
        for name, value in ({"HOME": tmp_path} | given).items():
            monkeypatch.setenv(variables.PREFIX + name, str(value))
        for part in ("application", "security", "services"):
            monkeypatch.delitem(sys.modules, f"readerstudy.settings.{part}", raising=False)
        return runpy.run_path(sys.modules["readerstudy.settings"].__file__)

    return load


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"DATABSE_URL": "x"}, "DATABSE_URL is not a setting, but READERSTUDY_DATABASE_URL is"),
        ({"DATABASE_URL": "mysql://me:hunter2@host/name"}, "DATABASE_URL"),
        ({"DATABASE_URL": "postgres://me:hunter2@host"}, "DATABASE_URL"),
        ({"DATABASE_URL": "postgres://me:hunter2@host:port/name"}, "DATABASE_URL"),
        ({"BROKER_URL": "host:6379"}, "BROKER_URL"),
        ({"URL": "study.example"}, "URL"),
        ({"URL": "https://study.example/readers"}, "URL"),
        ({"URL": "https://study.example", "PROXIES": "0"}, "PROXIES"),
        ({"IDLE_MINUTES": "half an hour"}, "IDLE_MINUTES"),
        ({"SECRET_KEY": "hunter2"}, "SECRET_KEY"),
        ({"PSEUDONYM_KEY_FILE": "absent"}, "PSEUDONYM_KEY_FILE"),
        ({"S3_BUCKET": "study", "S3_KEY_ID": "me"}, "S3_SECRET"),
        ({"S3_URL": "https://s3.example"}, "S3_BUCKET"),
        ({"EMAIL_URL": "smtp://host", "EMAIL_FROM": "a@b.example"}, "URL must be set"),
        ({"EMAIL_URL": "smtp://host", "URL": "http://host"}, "EMAIL_FROM"),
        ({"OIDC_URL": "https://id.example"}, "OIDC_CLIENT_ID"),
        ({"IMPORT_ROOT": "absent"}, "IMPORT_ROOT"),
        ({"LOG_LEVEL": "loud"}, "LOG_LEVEL"),
        ({"HOME": __file__}, "HOME"),
    ],
)
def test_a_bad_setting_is_named_but_not_quoted(load, given, named):
    with pytest.raises(ImproperlyConfigured, match=f"^READERSTUDY_{named}") as refusal:
        load(**given)
    assert "hunter2" not in str(refusal.value)


def test_keys_are_generated_once_or_read_from_a_file(load, tmp_path):
    first, again = load(), load(SECRET_KEY_FILE=tmp_path / "pseudonym.key")
    assert first["SECRET_KEY"] != first["PSEUDONYM_KEY"] == again["PSEUDONYM_KEY"]
    assert again["SECRET_KEY"] == first["PSEUDONYM_KEY"]


def test_an_address_is_trusted_as_a_browser_spells_it(load):
    settings = load(URL=" HTTPS://Study.Example:443/ ")
    assert settings["CSRF_TRUSTED_ORIGINS"] == ["https://study.example"]
    assert settings["SESSION_COOKIE_SECURE"]


def test_a_bad_setting_stops_a_command_with_one_line(tmp_path):
    finished = run(tmp_path, "serve", READERSTUDY_IDLE_MINUTES="0")
    expected = "READERSTUDY_IDLE_MINUTES must be a whole number from 5 to 20,160.\n"
    assert (finished.returncode, finished.stderr) == (1, expected)


@pytest.mark.parametrize("url", ["", "https://study.example"])
def test_the_deployment_check_is_clean(tmp_path, url):
    finished = run(tmp_path, "check", "--deploy", "--fail-level", "WARNING", READERSTUDY_URL=url)
    assert (finished.returncode, finished.stderr) == (0, "")


def test_everything_in_the_data_folder_is_private(tmp_path):
    assert run(tmp_path / "home", "verify").returncode == 0
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")}
    assert modes["database.sqlite3"] == 0o600
    assert set(modes.values()) == {0o600, 0o700}
