import threading
from typing import Any

from readerstudy.jobs.heartbeat import repeating
from readerstudy.operations.commands import ProductCommand
from readerstudy.operations.periodic import do_what_is_due
from readerstudy.operations.serving import create_broker_tables


class Command(ProductCommand):
    help = "Requeue dropped jobs, send reminders and clean up. `serve` does this itself."

    def handle(self, **options: Any) -> None:
        create_broker_tables()
        with repeating(do_what_is_due):
            threading.Event().wait()
