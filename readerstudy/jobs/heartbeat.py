"""Signs of life from a thread, since a solo worker does nothing else while it runs a task."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import Error, connection

from readerstudy.jobs.models import HEARTBEAT_INTERVAL

logger = logging.getLogger(__name__)


@contextmanager
def repeating(action: Callable[[], object]) -> Iterator[None]:
    """Call `action` at every heartbeat interval for as long as the block runs."""
    stopped = threading.Event()

    def repeat() -> None:
        while not stopped.wait(HEARTBEAT_INTERVAL.total_seconds()):
            try:
                action()
            except Error:
                logger.warning("The database is unavailable; trying again shortly.")
            except Exception:
                logger.exception("Periodic work failed; trying again shortly.")
            finally:
                connection.close()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
