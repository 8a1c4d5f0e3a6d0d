"""Work that nobody asks for: requeueing, reminding and cleaning up."""

import logging
import sqlite3
import time
from contextlib import closing, suppress
from datetime import timedelta

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.core.cache import cache
from django.utils import timezone

from readerstudy.ai.outputs.staging import discard_expired
from readerstudy.jobs.models import Worker
from readerstudy.jobs.queueing import requeue_stalled
from readerstudy.library.uploads import dismiss_expired
from readerstudy.operations.disk import DRAFTS
from readerstudy.reading.reminders import send_reminders

logger = logging.getLogger(__name__)
SCHEDULER_SEEN = "scheduler-seen"
_HOUR, _DAY = 3600, timedelta(days=1)


def do_what_is_due() -> None:
    requeue_stalled()
    cache.set(SCHEDULER_SEEN, True, 60)
    # The cache is shared, so that several schedulers do not all send reminders.
    if cache.add("hourly-work", True, _HOUR):
        for chore in (send_reminders, dismiss_expired, discard_expired, clean_up):
            try:
                chore()
            except Exception:
                logger.exception("%s failed, and will be tried in an hour.", chore.__name__)


def clean_up() -> None:
    SessionStore.clear_expired()
    Worker.objects.filter(heartbeat_at__lt=timezone.now() - _DAY).delete()
    erase_leftovers()
    if settings.CELERY_BROKER_URL.startswith("sqla"):
        # This broker only hides the messages that it has delivered.
        with closing(sqlite3.connect(settings.BROKER_FILE, timeout=20)) as broker, broker:
            broker.execute("DELETE FROM kombu_message WHERE NOT visible")


def erase_leftovers() -> None:
    """What killed processes were writing. Some of it names patients."""
    folders = [settings.FILE_UPLOAD_TEMP_DIR, *settings.HOME.glob(f"*/{DRAFTS}")]
    for path in (path for folder in folders for path in folder.rglob("*")):
        with suppress(FileNotFoundError):
            if path.is_file() and time.time() - path.stat().st_mtime > 7 * _DAY.total_seconds():
                path.unlink()
