"""The web server, alone or with a worker for each queue and the periodic work beside it."""

import gc
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import waitress
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from evaluation.errors import InputError
from readerstudy.jobs.celery import app
from readerstudy.jobs.heartbeat import repeating
from readerstudy.jobs.models import Queue
from readerstudy.operations.periodic import do_what_is_due

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8000
_THREADS = 8
# A browser keeps up to six open.
_CONNECTIONS = 500


@contextmanager
def background_work() -> Iterator[None]:
    """One worker a queue, since a solo worker that is training could not also import."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    create_broker_tables()
    workers = {queue: _start_worker(queue) for queue in Queue.values}

    def look_after() -> None:
        workers.update(
            {q: _start_worker(q) for q, each in workers.items() if each.poll() is not None}
        )
        do_what_is_due()

    try:
        with repeating(look_after):
            yield
    finally:
        for worker in workers.values():
            worker.communicate()


def create_broker_tables() -> None:
    """Workers that start together would race to create them."""
    if app.conf.broker_url.startswith("sqla"):
        with app.connection() as broker:
            for queue in Queue.values:
                broker.default_channel.queue_declare(queue)  # type: ignore[attr-defined]


def _start_worker(queue: str) -> subprocess.Popen:
    command = [sys.executable, "-m", "readerstudy", "worker", queue, "--supervised"]
    # Its own session keeps Ctrl-C for us; closing its stdin is what stops it.
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=sys.stderr, start_new_session=True
    )


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        reason = getattr(error, "strerror", "There is no such port")
        raise InputError(f"Cannot listen on port {port}: {reason}. Try --port.") from None


def local_address(listener: socket.socket) -> str:
    host = "[::1]" if listener.family == socket.AF_INET6 else LOOPBACK
    return f"http://{host}:{listener.getsockname()[1]}"


def load_site() -> WSGIHandler:
    application = get_wsgi_application()
    get_resolver().url_patterns  # noqa: B018  Load the views now, not during the first request.
    # The collector then neither walks the loaded code nor copies it into forked children, and
    # stops a page that builds thousands of rows less often.
    gc.freeze()
    gc.set_threshold(10_000)
    return application


def serve_web(host: str, port: int, on_ready: Callable[[str], None]) -> None:
    """Serve until interrupted. `on_ready` gets the address once requests will be answered."""
    listener = listen(host, port)
    server = waitress.create_server(
        load_site(),
        sockets=[listener],
        threads=_THREADS,
        connection_limit=_CONNECTIONS,
        asyncore_use_poll=True,
        clear_untrusted_proxy_headers=not settings.ALLAUTH_TRUSTED_PROXY_COUNT,
    )
    on_ready(local_address(listener))
    server.run()
