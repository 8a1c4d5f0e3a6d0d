"""The web server, with a worker for each queue and the periodic work beside it."""

import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import waitress
from django.core.cache import cache
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from evaluation.errors import InputError
from readerstudy.jobs.celery import app
from readerstudy.jobs.heartbeat import repeating
from readerstudy.jobs.models import Queue
from readerstudy.jobs.queueing import requeue_stalled
from readerstudy.library.uploads import dismiss_expired
from readerstudy.reading.reminders import send_reminders

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8000
_THREADS = 8
_REMINDER_SECONDS = 3600


@contextmanager
def background_work() -> Iterator[None]:
    """One worker a queue, since a solo worker that is training could not also import."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if app.conf.broker_url.startswith("sqla"):
        _create_broker_tables()
    workers = {queue: _start_worker(queue) for queue in Queue.values}

    def look_after() -> None:
        workers.update(
            {q: _start_worker(q) for q, each in workers.items() if each.poll() is not None}
        )
        requeue_stalled()
        dismiss_expired()
        # The cache is shared, so that several servers do not all send them.
        if cache.add("reminders", True, _REMINDER_SECONDS):
            send_reminders()

    try:
        with repeating(look_after):
            yield
    finally:
        for worker in workers.values():
            worker.communicate()


def _create_broker_tables() -> None:
    """Workers that start together would race to create them."""
    with app.connection() as broker:
        for queue in Queue.values:
            broker.default_channel.queue_declare(queue)  # type: ignore[attr-defined]


def _start_worker(queue: str) -> subprocess.Popen:
    command = [sys.executable, "-m", "readerstudy", "worker", queue, "--supervised"]
    # Its own session keeps Ctrl-C for us; closing its stdin is what stops it.
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=sys.stderr, start_new_session=True
    )


def serve_web(host: str, port: int, on_ready: Callable[[str], None]) -> None:
    """Serve until interrupted. `on_ready` gets the address once requests will be answered."""
    application = get_wsgi_application()
    get_resolver().url_patterns  # noqa: B018  Load the views now, not during the first request.
    try:
        server = waitress.create_server(application, host=host, port=port, threads=_THREADS)
    except OSError as error:
        raise InputError(f"Cannot listen on port {port}: {error.strerror}. Try --port.") from None
    on_ready(f"http://{LOOPBACK}:{server.effective_port}")
    server.run()
