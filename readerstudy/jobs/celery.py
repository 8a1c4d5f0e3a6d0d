"""The Celery application and its one task."""

from celery import Celery

from readerstudy.jobs import running

app = Celery("readerstudy")
app.config_from_object("django.conf:settings", namespace="CELERY")


@app.task(name="readerstudy.run_job")
def run_job(job_id: int) -> None:
    running.run(job_id)
