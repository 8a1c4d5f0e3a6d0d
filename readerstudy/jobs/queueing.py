"""Sending jobs to workers, and again when a worker or the broker has dropped them."""

import logging
from typing import Any

from django.db import transaction
from django.utils import timezone
from kombu.exceptions import OperationalError

from readerstudy.jobs.celery import run_job
from readerstudy.jobs.models import SILENCE_LIMIT, Job

logger = logging.getLogger(__name__)
MAX_ATTEMPTS = 3


def enqueue(handler: str, queue: str, **arguments: Any) -> Job:
    job = Job.objects.create(handler=handler, queue=queue, arguments=arguments)
    transaction.on_commit(lambda: _send(job), robust=True)
    return job


def requeue_stalled() -> None:
    silent = Job.objects.filter(heartbeat_at__lt=timezone.now() - SILENCE_LIMIT)
    abandoned = silent.filter(state=Job.State.RUNNING)
    abandoned.filter(attempts__gte=MAX_ATTEMPTS).update(
        state=Job.State.FAILED,
        claim=None,
        message=f"Its worker stopped {MAX_ATTEMPTS} times, perhaps for lack of memory.",
    )
    abandoned.update(state=Job.State.QUEUED, claim=None)
    for job in silent.filter(state=Job.State.QUEUED).order_by("pk"):
        Job.objects.filter(pk=job.pk).update(heartbeat_at=timezone.now())
        _send(job)


def _send(job: Job) -> None:
    try:
        run_job.apply_async((job.pk,), queue=job.queue)
    except OperationalError:
        logger.warning("The broker is unavailable; %s will be sent again.", job)
