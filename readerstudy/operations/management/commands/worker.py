import os
import shutil
import socket
import subprocess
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

    def execute(self, *args: Any, **options: Any) -> None:
        # A supervisor has migrated and checked already.
        self.uses_database = not options["supervised"]
        super().execute(*args, **options)

    def handle(self, *, queues: list[str], supervised: bool, **options: Any) -> None:
        queues = queues or Queue.values
        if not set(queues) <= set(Queue.values):
            raise InputError(f"The queues are: {', '.join(Queue.values)}.")
        # Its eight lines about running as root would bury the address that `serve` prints.
        warnings.simplefilter("ignore", SecurityWarning)
        if supervised:
            threading.Thread(target=_exit_with_supervisor, daemon=True).start()

        name, gpu = f"{socket.gethostname()} {os.getpid()}", _describe_gpus()

        def check_in() -> None:
            for queue in queues:
                state = {"heartbeat_at": timezone.now(), "gpu": gpu if queue == Queue.GPU else ""}
                Worker.objects.update_or_create(name=name, queue=queue, defaults=state)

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


def _describe_gpus() -> str:
    """From the driver, since asking torch would load it into a worker that may never need it."""
    if not shutil.which("nvidia-smi"):
        return ""
    query = ["nvidia-smi", "--query-gpu=name,memory.total", "--format=csv,noheader"]
    found = subprocess.run(query, capture_output=True, text=True)
    return "" if found.returncode else "; ".join(found.stdout.strip().splitlines())


def _exit_with_supervisor() -> None:
    """Works even if the supervisor is killed. A job cut short here is requeued later."""
    sys.stdin.read()
    os._exit(0)
