import pytest

from evaluation.errors import InputError
from readerstudy.jobs import queueing, running
from readerstudy.jobs.models import Job
from readerstudy.library.models import Patient

pytestmark = pytest.mark.django_db


def add_patient(work, name):
    with work.writing():
        Patient.objects.create(pseudonym=name)


def overtaken(work):
    Job.objects.update(state=Job.State.QUEUED, claim=None)
    add_patient(work, "written too late")


def refuse(work):
    raise InputError("Too few patients.")


def crash(work):
    raise KeyError("MRN 12345")


def finished(handler, **arguments):
    job = queueing.enqueue(f"{__name__}.{handler}", "cpu", **arguments)
    for _ in range(2):
        running.run(job.pk)
    job.refresh_from_db()
    return job


def test_a_job_delivered_twice_runs_once():
    job = finished("add_patient", name="once")
    assert (job.state, job.attempts, Patient.objects.count()) == ("done", 1, 1)


def test_a_worker_that_lost_its_claim_writes_nothing():
    assert finished("overtaken").state == "queued"
    assert not Patient.objects.exists()


def test_only_messages_meant_for_users_are_shown():
    assert finished("refuse").message == "Too few patients."
    crashed = finished("crash")
    assert crashed.state == "failed"
    assert "12345" not in crashed.message


@pytest.mark.parametrize(
    ("state", "attempts", "silent_seconds", "expected", "resent"),
    [
        ("running", 1, 10, "running", False),
        ("running", 1, 60, "queued", True),
        ("running", 3, 60, "failed", False),
        ("queued", 0, 60, "queued", True),
        ("done", 1, 60, "done", False),
    ],
)
def test_stalled_jobs(clock, monkeypatch, state, attempts, silent_seconds, expected, resent):
    sent = []
    monkeypatch.setattr(queueing.run_job, "apply_async", lambda *args, **options: sent.append(args))
    job = Job.objects.create(queue="gpu", state=state, attempts=attempts)
    clock(seconds=silent_seconds)
    for _ in range(2):
        queueing.requeue_stalled()
    job.refresh_from_db()
    assert (job.state, len(sent)) == (expected, resent)
