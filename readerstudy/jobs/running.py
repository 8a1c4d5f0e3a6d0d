"""Running a job exactly once, however often its message is delivered."""

import logging
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

from django.db import transaction
from django.db.models import Avg, F
from django.utils import timezone
from django.utils.module_loading import import_string

from evaluation.errors import InputError
from readerstudy.jobs.heartbeat import repeating
from readerstudy.jobs.models import Job, JobQuerySet
from readerstudy.jobs.outages import DISK_FULL, is_disk_full, is_outage

logger = logging.getLogger(__name__)
_PROGRESS_INTERVAL_SECONDS = 0.5
# Taking up a long job again costs time, so it is not interrupted more often than this.
_SHORTEST_TURN_SECONDS = 20
_PREREQUISITES_SHARE = 0.8


class Work(Protocol):
    """What long work needs from whoever runs it: a job, or a command at a terminal."""

    def progress(self, done: float, doing: str) -> None: ...

    def writing(self) -> AbstractContextManager[Any]:
        """A transaction for the work's results."""


@dataclass(frozen=True)
class Stage:
    """The part of some larger work that runs from `start` to `stop` of its progress."""

    whole: Work
    start: float
    stop: float

    def progress(self, done: float, doing: str) -> None:
        self.whole.progress(self.start + done * (self.stop - self.start), doing)

    def writing(self) -> AbstractContextManager[Any]:
        return self.whole.writing()


class ClaimLostError(Exception):
    """The job was cancelled, requeued or given to another worker, so nothing more is written."""


class Claim:
    """The `Work` of a job that this process is running."""

    def __init__(self, job: Job, token: uuid.UUID, watcher: Callable[[], None] | None) -> None:
        self._job, self._watcher = job, watcher
        self._row = Job.objects.filter(pk=job.pk, claim=token)
        self._start = _PREREQUISITES_SHARE if job.prerequisites.exists() else 0
        self._claimed_at, self._reported_at = time.monotonic(), 0.0

    def update(self, **fields: Any) -> bool:
        return bool(self._row.update(heartbeat_at=timezone.now(), **fields))

    def progress(self, done: float, doing: str) -> None:
        if time.monotonic() - self._reported_at < _PROGRESS_INTERVAL_SECONDS:
            return
        self._reported_at = time.monotonic()
        if not self.update(progress=self._start + done * (1 - self._start), message=doing):
            raise ClaimLostError
        waiting = self._job.dependants.filter(state=Job.State.QUEUED)
        for job in waiting.only("pk"):
            share = _PREREQUISITES_SHARE * job.prerequisites.aggregate(mean=Avg("progress"))["mean"]
            waiting.filter(pk=job.pk).update(progress=share, message=doing)
        if self._watcher:
            self._watcher()

    @contextmanager
    def writing(self) -> Iterator[None]:
        with transaction.atomic():
            # The update locks the row, so the claim cannot be taken away before the commit.
            if not self.update():
                raise ClaimLostError
            yield

    def checkpoint(self) -> None:
        """Say that the work so far is stored. This may end the job's turn, by raising."""
        if time.monotonic() - self._claimed_at < _SHORTEST_TURN_SECONDS:
            return
        shorter = Job.objects.ready().filter(queue=self._job.queue, gives_way=False)
        # At a terminal, nobody would take the freed turn.
        if self._job.gives_way and not self._watcher and shorter.exists():
            self.release()
            raise ClaimLostError
        self.update(attempts=1)

    def release(self) -> None:
        self.update(state=Job.State.QUEUED, claim=None, attempts=0)

    def fail(self, message: str) -> None:
        stop(self._row, Job.State.FAILED, message)


@transaction.atomic
def stop(jobs: JobQuerySet, state: Job.State, message: str) -> None:
    """End these jobs, and those that wait for them. A worker notices at its next report."""
    if ids := list(jobs.active().select_for_update().values_list("pk", flat=True)):
        Job.objects.filter(pk__in=ids).update(state=state, claim=None, message=message)
        stop(Job.objects.filter(prerequisites__in=ids), state, message)


def run(job_id: int, watcher: Callable[[], None] | None = None) -> list[Job]:
    """Claim a job, and call its handler with a `Claim` and the job's arguments.

    Returns the jobs to send next: those that waited for this one, or itself if it gave way.
    """
    token = uuid.uuid4()
    if not Job.objects.ready().filter(pk=job_id).exists():
        return []
    claimed = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
        state=Job.State.RUNNING,
        claim=token,
        heartbeat_at=timezone.now(),
        attempts=F("attempts") + 1,
    )
    if not claimed:
        return []
    job = Job.objects.get(pk=job_id)
    logger.info("%s has started: %s.", job, job.handler)
    _call_handler(job, Claim(job, token, watcher))
    return list(Job.objects.ready().filter(pk__in=[job_id, *(j.pk for j in job.dependants.all())]))


def _call_handler(job: Job, claim: Claim) -> None:
    try:
        with repeating(claim.update):
            import_string(job.handler)(claim, **job.arguments)
    except ClaimLostError:
        pass
    except KeyboardInterrupt:
        claim.release()
        raise
    except InputError as error:
        claim.fail(str(error))
    except Exception as error:
        logger.exception("%s failed.", job)
        if is_disk_full(error):
            claim.fail(DISK_FULL)
        elif not is_outage(error):
            claim.fail(f"Unexpected {type(error).__name__}. The worker’s log has the details.")
        # After an outage the job falls silent, and is requeued like one whose worker was killed.
    else:
        logger.info("%s is done.", job)
        claim.update(state=Job.State.DONE, progress=1, message="")
