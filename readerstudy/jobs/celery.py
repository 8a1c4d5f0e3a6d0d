"""The Celery application and its one task."""

import logging

from celery import Celery
from kombu.exceptions import OperationalError

from readerstudy.jobs import running
from readerstudy.jobs.models import Job

logger = logging.getLogger(__name__)
app = Celery("readerstudy")
app.config_from_object("django.conf:settings", namespace="CELERY")


@app.task(name="readerstudy.run_job")
def run_job(job_id: int) -> None:
    for job in running.run(job_id):
        send(job)


def send(job: Job) -> None:
    try:
        run_job.apply_async((job.pk,), queue=job.queue)
    except OperationalError:
        logger.warning("The broker is unavailable; %s will be sent again.", job)
