"""The web server as several gunicorn processes."""

from collections.abc import Callable

from django.conf import settings
from django.core.files.storage import storages
from django.core.handlers.wsgi import WSGIHandler
from django.db import connection
from gunicorn.app.base import BaseApplication

from readerstudy.operations.serving import listen, load_site, local_address

THREADS = 4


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
        "loglevel": "warning",
        "logconfig_dict": settings.LOGGING
        | {"loggers": {"gunicorn.error": {"level": "WARNING", "propagate": True}}},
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
