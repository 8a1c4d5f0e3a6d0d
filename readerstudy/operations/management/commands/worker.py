import os
import socket
import sys
import threading
import warnings
from argparse import ArgumentParser
from typing import Any

from celery.exceptions import SecurityWarning
from django.utils import timezone

from evaluation.errors import InputError
from readerstudy.jobs.celery import app
from readerstudy.jobs.heartbeat import repeating
from readerstudy.jobs.models import Queue, Worker
from readerstudy.operations.commands import ProductCommand


class Command(ProductCommand):
    help = "Run a Celery worker for the queues named."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queues", nargs="*", metavar="QUEUE", help="cpu, gpu; both by default")
        parser.add_argument("--supervised", action="store_true", help="stop when stdin closes")

    def handle(self, *, queues: list[str], supervised: bool, **options: Any) -> None:
        queues = queues or Queue.values
        if not set(queues) <= set(Queue.values):
            raise InputError(f"The queues are: {', '.join(Queue.values)}.")
        if supervised:
            # Its eight lines about running as root would bury the address that `serve` prints.
            warnings.simplefilter("ignore", SecurityWarning)
            threading.Thread(target=_exit_with_supervisor, daemon=True).start()

        def check_in() -> None:
            for queue in queues:
                now = {"heartbeat_at": timezone.now()}
                Worker.objects.update_or_create(
                    name=socket.gethostname(), queue=queue, defaults=now
                )

        check_in()
        with repeating(check_in):
            # Solo, because a forked pool hangs once torch has run.
            app.Worker(
                queues=queues,
                pool="solo",
                quiet=True,
                without_gossip=True,
                without_heartbeat=True,
                without_mingle=True,
            ).start()


def _exit_with_supervisor() -> None:
    """Works even if the supervisor is killed. A job cut short here is requeued later."""
    sys.stdin.read()
    os._exit(0)
