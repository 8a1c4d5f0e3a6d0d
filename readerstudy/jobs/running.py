"""Running a job exactly once, however often its message is delivered."""

import logging
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.module_loading import import_string

from evaluation.errors import InputError
from readerstudy.jobs.heartbeat import repeating
from readerstudy.jobs.models import Job

logger = logging.getLogger(__name__)
_PROGRESS_INTERVAL_SECONDS = 0.5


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
    """The job was given to another worker, so this one must write nothing more."""


class _Claim:
    def __init__(self, job_id: int, token: uuid.UUID) -> None:
        self._row = Job.objects.filter(pk=job_id, claim=token)
        self._reported_at = 0.0

    def update(self, **fields: Any) -> bool:
        return bool(self._row.update(heartbeat_at=timezone.now(), **fields))

    def progress(self, done: float, doing: str) -> None:
        if time.monotonic() - self._reported_at >= _PROGRESS_INTERVAL_SECONDS:
            self._reported_at = time.monotonic()
            if not self.update(progress=done, message=doing):
                raise ClaimLostError

    @contextmanager
    def writing(self) -> Iterator[None]:
        with transaction.atomic():
            # The update locks the row, so the claim cannot be taken away before the commit.
            if not self.update():
                raise ClaimLostError
            yield


def run(job_id: int) -> None:
    """Claim a queued job and call its handler with a `Work` and the job's arguments."""
    token = uuid.uuid4()
    claimed = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
        state=Job.State.RUNNING,
        claim=token,
        heartbeat_at=timezone.now(),
        attempts=F("attempts") + 1,
    )
    if not claimed:
        return
    job, claim = Job.objects.get(pk=job_id), _Claim(job_id, token)
    try:
        with repeating(claim.update):
            import_string(job.handler)(claim, **job.arguments)
    except ClaimLostError:
        return
    except InputError as error:
        claim.update(state=Job.State.FAILED, message=str(error))
    except Exception as error:
        logger.exception("%s failed", job)
        message = f"Unexpected {type(error).__name__}. The worker’s log has the details."
        claim.update(state=Job.State.FAILED, message=message)
    else:
        claim.update(state=Job.State.DONE, progress=1, message="")
