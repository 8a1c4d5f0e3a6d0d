import io
import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from benchmarks.harness.processes import run
from evaluation.errors import InputError
from readerstudy.ai.folders import publish
from readerstudy.jobs.models import Worker
from readerstudy.library.models import Image
from readerstudy.operations import starting
from readerstudy.operations.models import Installation
from readerstudy.reading.locking import lock_data
from tests.factories import boss, make_study, make_user, member, read

pytestmark = pytest.mark.django_db(transaction=True)


def command(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), "--json", stdout=output)
    return json.loads(output.getvalue())


@pytest.fixture
def study(settings, tmp_path):
    files = settings.STORAGES["default"] | {"OPTIONS": {"location": tmp_path / "files"}}
    settings.STORAGES = settings.STORAGES | {"default": files}
    starting.register()
    study = make_study()
    study.model.family = "imported"
    publish(study.model)
    read(member(study).assignments.first())
    lock_data(study, boss(study))
    return study


def every_row():
    models = apps.get_models(include_auto_created=True)
    return {m: list(m._base_manager.order_by("pk").values()) for m in models if m != Installation}


def test_a_restore_has_every_row_and_file(study, tmp_path):
    before = every_row()
    command("backup", tmp_path / "backup")
    with pytest.raises(CommandError, match="already holds data"):
        command("restore", tmp_path / "backup")
    with pytest.raises(CommandError, match="new or empty folder"):
        command("backup", tmp_path / "backup")

    call_command("flush", interactive=False)
    with pytest.raises(CommandError, match="belong to the install that the backup is of"):
        command("restore", tmp_path / "backup")
    shutil.rmtree(tmp_path / "files")
    worker = Worker.objects.create(name="Running", queue="cpu", heartbeat_at=timezone.now())
    with pytest.raises(CommandError, match="is running"):
        command("restore", tmp_path / "backup")
    worker.delete()
    command("restore", tmp_path / "backup")
    assert every_row() == before
    assert command("verify")["files"]["checked"] == 16 * 4 + 2 + 1
    assert make_user().pk > boss(study).pk


def edit_manifest(folder, change):
    manifest = json.loads((folder / "backup.json").read_text())
    change(manifest)
    (folder / "backup.json").write_text(json.dumps(manifest))


def test_a_flawed_backup_restores_nothing(study, tmp_path):
    command("backup", tmp_path / "backup")
    call_command("flush", interactive=False)
    shutil.rmtree(tmp_path / "files")
    flaws = {
        "not a finished backup": lambda f: (f / "backup.json").unlink(),
        "lacks pseudonym.key": lambda f: (f / "pseudonym.key").unlink(),
        "0.gz is damaged": lambda f: next(f.rglob("0.gz")).write_bytes(b"x"),
        "later version": lambda f: edit_manifest(
            f, lambda m: m["migrations"].append(["reading", "9999_next"])
        ),
        "backup.json is damaged": lambda f: edit_manifest(
            f, lambda m: m["sha256"].update({"files/../../outside": ""})
        ),
    }
    for number, (message, spoil) in enumerate(flaws.items()):
        spoil(copy := shutil.copytree(tmp_path / "backup", tmp_path / str(number)))
        with pytest.raises(CommandError, match=message):
            command("restore", copy)
    assert not Image.objects.exists()
    assert not (tmp_path / "files").exists()


def test_verify_names_missing_and_damaged_files(study):
    lost, spoilt = (Image.objects.first().level_path(level) for level in (0, 1))
    default_storage.delete(lost)
    default_storage.save(spoilt, default_storage.open(Image.objects.last().level_path(1)))
    for arguments in ([], [study.name]):
        output = io.StringIO()
        with pytest.raises(CommandError, match="missing or damaged"):
            call_command("verify", *arguments, "--json", stdout=output)
        faults = json.loads(output.getvalue())["files"]["faults"]
        assert faults == {lost: "missing", spoilt: "damaged"}


def test_tidying_erases_only_old_spare_files_of_this_database(study, clock):
    for name in ("spare", "from before"):
        default_storage.save(f"models/{name}", ContentFile(b"x"))
    os.utime(default_storage.path("models/from before"), (0, 0))
    assert command("verify", "--tidy")["files"]["erased"] == 0
    clock(days=2)
    assert command("verify", "--tidy")["files"]["erased"] == 1
    assert not default_storage.exists("models/spare")
    assert command("verify")["intact"]


def test_demo_accounts_stay_apart(settings, tmp_path):
    with pytest.raises(CommandError, match="keeps the demo apart"):
        command("demo")
    starting.register(is_demo=True)
    with pytest.raises(CommandError, match="demo is not backed up"):
        command("backup", tmp_path)
    settings.PUBLIC_URL = "https://study.example"
    with pytest.raises(InputError, match="demo"):
        starting.prepare()


def test_the_embedded_database_is_copied_before_it_is_migrated(tmp_path):
    run(tmp_path, "migrate", "sessions")
    assert run(tmp_path, "verify").returncode == 0
    (copy,) = tmp_path.glob("before-migration-*.sqlite3")
    with closing(sqlite3.connect(copy)) as database:
        assert database.execute("SELECT app FROM django_migrations").fetchall() == [("sessions",)]


def test_a_database_from_a_later_version_is_refused():
    with connection.cursor() as cursor:
        row = "('reading', '9999_next', '2030-01-01')"
        cursor.execute(f"INSERT INTO django_migrations (app, name, applied) VALUES {row}")
        try:
            with pytest.raises(CommandError, match="later version"):
                command("verify")
        finally:
            cursor.execute("DELETE FROM django_migrations WHERE name = '9999_next'")
