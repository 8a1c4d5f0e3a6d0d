"""Whether each part of an install is working."""

import logging
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field

from django.conf import settings
from django.core.cache import cache
from django.core.files.storage import default_storage
from django.db import connection

from readerstudy.jobs.celery import app
from readerstudy.jobs.models import Job, Queue, Worker
from readerstudy.operations.models import Installation
from readerstudy.operations.periodic import SCHEDULER_SEEN
from readerstudy.operations.starting import key_fingerprint

logger = logging.getLogger(__name__)
LOW_DISK_BYTES = 10**9


@dataclass(frozen=True)
class QueueHealth:
    workers: int
    gpus: list[str]
    waiting: int
    running: int


@dataclass(frozen=True)
class Health:
    database: bool
    broker: bool
    free_disk_bytes: int
    storage: bool | None = None
    """None, like `scheduler`, when the database is not there to say."""
    scheduler: bool | None = None
    queues: dict[str, QueueHealth] = field(default_factory=dict)

    @property
    def has_room(self) -> bool:
        return self.free_disk_bytes >= LOW_DISK_BYTES

    @property
    def status(self) -> str:
        """`down` when nobody can read; `degraded` when they can, but something needs attention."""
        if not (self.database and self.storage):
            return "down"
        has_workers = all(queue.workers for queue in self.queues.values())
        is_whole = self.broker and self.scheduler and self.has_room and has_workers
        return "ok" if is_whole else "degraded"


def check_health() -> Health:
    broker, free = _works(_reach_broker), shutil.disk_usage(settings.HOME).free
    if not _works(_reach_database):
        return Health(database=False, broker=broker, free_disk_bytes=free)
    return Health(
        database=True,
        broker=broker,
        free_disk_bytes=free,
        storage=_works(_reach_storage),
        scheduler=bool(cache.get(SCHEDULER_SEEN)),
        queues={name: _queue_health(name) for name in Queue.values},
    )


def _queue_health(name: str) -> QueueHealth:
    gpus = list(Worker.objects.alive().filter(queue=name).values_list("gpu", flat=True))
    jobs = Job.objects.filter(queue=name)
    return QueueHealth(
        workers=len(gpus),
        gpus=sorted(filter(None, gpus)),
        waiting=jobs.filter(state=Job.State.QUEUED).count(),
        running=jobs.filter(state=Job.State.RUNNING).count(),
    )


def _works(probe: Callable[[], object]) -> bool:
    try:
        probe()
    except Exception as error:
        logger.warning("The health check %s raised %s.", probe.__name__, type(error).__name__)
        return False
    return True


def _reach_database() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")


def _reach_storage() -> None:
    """Under this process's key, which a restore beside it would have changed."""
    default_storage.size(Installation.objects.get(key_fingerprint=key_fingerprint()).marker_path)


def _reach_broker() -> None:
    with app.connection() as broker:
        broker.ensure_connection(max_retries=0)
