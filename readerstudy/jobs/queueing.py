"""Queueing, cancelling and resuming jobs, and resending those that were dropped."""

import time
from collections.abc import Collection
from functools import partial
from typing import Any

from django.db import transaction
from django.utils import timezone

from evaluation.errors import InputError
from readerstudy.jobs.celery import send
from readerstudy.jobs.models import Job, recently_heard
from readerstudy.jobs.running import Work, run, stop

MAX_ATTEMPTS = 3
CANCELLED = "Cancelled."
_POLL_SECONDS = 0.5


@transaction.atomic
def enqueue(
    handler: str,
    queue: str,
    *,
    after: Collection[Job] = (),
    gives_way: bool = False,
    **arguments: Any,
) -> Job:
    job = Job.objects.create(handler=handler, queue=queue, gives_way=gives_way, arguments=arguments)
    if after:
        job.prerequisites.set(after)
        for stopped in job.prerequisites.select_for_update(of=["self"]):
            if stopped.has_stopped_short:
                stop(Job.objects.filter(pk=job.pk), Job.State(stopped.state), stopped.message)
        job.refresh_from_db()
    transaction.on_commit(partial(send, job), robust=True)
    return job


def cancel(job: Job) -> None:
    """Stop a job, with everything that it waits for and everything that waits for it."""
    chain = Job.objects.filter(pk__in=[each.pk for each in job.with_prerequisites()])
    stop(chain, Job.State.CANCELLED, CANCELLED)


@transaction.atomic
def resume(job: Job) -> None:
    """Queue a failed or cancelled job again, with what it waits for and what waited for it."""
    stopped = Job.objects.filter(state__in=[Job.State.FAILED, Job.State.CANCELLED])
    for each in (*job.with_prerequisites(), *job.dependants.all()):
        if stopped.filter(pk=each.pk).update(state=Job.State.QUEUED, attempts=0, message=""):
            transaction.on_commit(partial(send, each), robust=True)


def finish_here(job: Job | None, work: Work) -> None:
    """Run a job and its prerequisites in this process, or wait for a worker that has them."""
    if job is None:
        return

    def show_progress() -> None:
        job.refresh_from_db(fields=["state", "progress", "message"])
        work.progress(job.progress, job.message)

    job.refresh_from_db()
    while job.is_active:
        for each in job.with_prerequisites():
            run(each.pk, show_progress)
        show_progress()
        if job.is_active:
            time.sleep(_POLL_SECONDS)
            requeue_stalled()
    if job.has_stopped_short:
        raise InputError(job.message)


def requeue_stalled() -> None:
    silent = Job.objects.exclude(recently_heard())
    abandoned = silent.filter(state=Job.State.RUNNING)
    if abandoned.exists():
        reason = (
            f"Its worker stopped {MAX_ATTEMPTS} times, perhaps for lack of memory "
            "or because it lost the database or the stored files."
        )
        stop(abandoned.filter(attempts__gte=MAX_ATTEMPTS), Job.State.FAILED, reason)
        abandoned.update(state=Job.State.QUEUED, claim=None)
    for job in silent.ready().order_by("pk"):
        Job.objects.filter(pk=job.pk).update(heartbeat_at=timezone.now())
        send(job)
