"""The web server as several gunicorn processes."""

from collections.abc import Callable

from django.core.files.storage import storages
from django.core.handlers.wsgi import WSGIHandler
from django.db import connection
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from readerstudy.operations.serving import listen, load_site, local_address

THREADS = 4


class _Logger(Logger):
    """Leaves logging as Django has set it up, with no line for each request."""

    def setup(self, cfg: object) -> None:
        self.error_log.propagate = True


def serve_forked(host: str, port: int, processes: int, on_ready: Callable[[str], None]) -> None:
    listener, site = listen(host, port), load_site()
    on_ready(local_address(listener))
    options = {
        "bind": f"fd://{listener.detach()}",
        "workers": processes,
        "threads": THREADS,
        "keepalive": 75,
        "graceful_timeout": 10,
        "control_socket_disable": True,
        "logger_class": _Logger,
    }

    class Server(BaseApplication):
        def load_config(self) -> None:
            for name, value in options.items():
                self.cfg.set(name, value)

        def load(self) -> WSGIHandler:
            return site

    # No child may inherit a connection.
    connection.close()
    if bucket := getattr(storages["default"], "connection", None):
        bucket.meta.client.close()
    Server().run()
