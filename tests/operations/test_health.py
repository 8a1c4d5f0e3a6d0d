import json
import logging
import sqlite3
from contextlib import closing

import pytest
from celery import Celery
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from readerstudy.jobs.models import Job, Worker
from readerstudy.operations import periodic, starting
from readerstudy.operations.logs import JsonFormatter
from readerstudy.operations.models import Installation
from readerstudy.web.views import people
from tests.factories import make_user

pytestmark = pytest.mark.django_db


def test_health_follows_workers_queues_and_storage(client, clock):
    starting.register()
    periodic.do_what_is_due()
    for queue, gpu in (("cpu", ""), ("gpu", "NVIDIA A100, 81920 MiB")):
        Worker.objects.create(name="ward-7", queue=queue, gpu=gpu, heartbeat_at=timezone.now())
    Job.objects.create(queue="gpu")
    reply = client.get("/health/")
    gpu = {"workers": 1, "gpus": ["NVIDIA A100, 81920 MiB"], "waiting": 1, "running": 0}
    assert (reply.json()["status"], reply.json()["queues"]["gpu"]) == ("ok", gpu)
    assert "ward-7" not in reply.text

    client.force_login(make_user(is_superuser=True))
    assert "ward-7" in client.get("/status/").text
    # Setting the clock back must not leave a dead worker looking alive.
    clock(hours=-1)
    assert "readerstudy worker gpu" in client.get("/status/").text
    assert client.get("/health/").json()["status"] == "degraded"
    default_storage.delete(Installation.objects.get().marker_path)
    assert client.get("/health/").status_code == 503


def test_logs_hold_no_address_or_error_text(client, monkeypatch, caplog):
    def crash(*arguments, **options):
        raise KeyError("MRN " + "12345")

    monkeypatch.setattr(people.Invitation, "dispatch", crash)
    monkeypatch.setattr(logging.getLogger("django"), "propagate", True)
    client.raise_request_exception = False
    client.force_login(make_user())
    assert client.get("/invitations/MQ/secret-token/?q=Jane").status_code == 500
    (line,) = map(JsonFormatter().format, caplog.records)
    assert not any(planted in line for planted in ("MRN", "secret-token", "Jane"))
    entry = json.loads(line)
    assert (entry["route"], entry["status"]) == ("invitations/<uidb64>/<token>/", 500)
    assert entry["errors"][0]["type"] == "builtins.KeyError"


def test_delivered_messages_leave_the_embedded_broker(settings, tmp_path):
    settings.BROKER_FILE = tmp_path / "broker.sqlite3"
    settings.CELERY_BROKER_URL = url = f"sqla+sqlite:///{settings.BROKER_FILE}"
    with Celery(set_as_current=False).connection_for_write(url) as broker:
        queue = broker.SimpleQueue("cpu")
        for number in range(3):
            queue.put(number)
        queue.get_nowait().ack()
        periodic.clean_up()
        with closing(sqlite3.connect(settings.BROKER_FILE)) as file:
            assert file.execute("SELECT count(*) FROM kombu_message").fetchone() == (2,)
        assert queue.get_nowait().payload == 1


def test_a_write_that_fails_leaves_the_earlier_file():
    class Failing(ContentFile):
        def chunks(self):
            yield b"half"
            raise OSError

    default_storage.save("note", ContentFile(b"whole"))
    with pytest.raises(OSError):  # noqa: PT011
        default_storage.save("note", Failing(b""))
    with default_storage.open("note") as file:
        assert file.read() == b"whole"
