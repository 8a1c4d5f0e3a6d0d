import pytest

from evaluation.errors import InputError
from readerstudy.jobs import queueing, running
from readerstudy.jobs.celery import run_job
from readerstudy.jobs.models import Job
from readerstudy.library.models import Patient
from tests.factories import SilentWork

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
    monkeypatch.setattr(run_job, "apply_async", lambda *args, **options: sent.append(args))
    job = Job.objects.create(queue="gpu", state=state, attempts=attempts)
    clock(seconds=silent_seconds)
    for _ in range(2):
        queueing.requeue_stalled()
    job.refresh_from_db()
    assert (job.state, len(sent)) == (expected, resent)


def cancelled_meanwhile(work):
    queueing.cancel(Job.objects.order_by("pk").last())
    add_patient(work, "written too late")


def long_work(work):
    for number in range(Patient.objects.count(), 3):
        add_patient(work, f"step {number}")
        work.checkpoint()


def queued(handler, *after, gives_way=False, **arguments):
    name = f"{__name__}.{handler}"
    return queueing.enqueue(name, "gpu", after=after, gives_way=gives_way, **arguments)


def states():
    return list(Job.objects.order_by("pk").values_list("state", flat=True))


def test_a_job_waits_for_all_its_prerequisites_and_the_last_one_sends_it():
    first, second = queued("add_patient", name="a"), queued("add_patient", name="b")
    last = queued("add_patient", first, second, name="c")
    assert [running.run(job.pk) for job in (last, second, last, first)] == [[], [], [], [last]]
    assert states() == ["done", "done", "queued"]


def test_a_failure_reaches_those_that_wait_even_if_they_come_later():
    first = queued("refuse")
    second = queued("add_patient", first, name="never")
    running.run(first.pk)
    assert queued("add_patient", second, name="nor this").message == "Too few patients."
    assert states() == ["failed"] * 3


def test_a_cancelled_job_writes_nothing_more_and_can_be_resumed():
    done, cut_short = queued("add_patient", name="kept"), queued("cancelled_meanwhile")
    last = queued("add_patient", done, cut_short, name="last")
    with pytest.raises(InputError, match="Cancelled"):
        queueing.finish_here(last, SilentWork())
    assert (states(), Patient.objects.count()) == (["done", "cancelled", "cancelled"], 1)
    queueing.resume(last)
    assert states() == ["done", "queued", "queued"]


def test_a_long_job_gives_way_at_a_checkpoint_but_only_to_a_short_one(monkeypatch):
    monkeypatch.setattr(running, "_SHORTEST_TURN_SECONDS", 0)
    long, short = queued("long_work", gives_way=True), queued("refuse")
    queued("long_work", gives_way=True)
    for steps in (1, 2, 3):
        assert running.run(long.pk) == [long]
        assert Patient.objects.count() == steps
    Patient.objects.all().delete()
    running.run(short.pk)
    running.run(long.pk)
    long.refresh_from_db()
    assert (long.state, long.attempts, Patient.objects.count()) == ("done", 1, 3)
