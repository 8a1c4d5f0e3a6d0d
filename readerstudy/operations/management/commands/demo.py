from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import connection

from evaluation.errors import InputError
from readerstudy.demo import building
from readerstudy.operations.commands import ProductCommand, terminal_work
from readerstudy.operations.serving import DEFAULT_PORT, LOOPBACK, background_work, serve_web
from readerstudy.operations.starting import register


class Command(ProductCommand):
    help = "Build a demo from phantom mammograms, in a folder of its own, and serve it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=DEFAULT_PORT)
        parser.add_argument("--no-serve", action="store_true", help="build it and stop")

    def handle(self, *, port: int, no_serve: bool, **options: Any) -> None:
        if settings.HOME.name != "demo" or connection.vendor != "sqlite":
            raise InputError("Run `readerstudy demo`, which keeps the demo apart from real data.")
        with background_work():
            if not building.is_built():
                with terminal_work() as work:
                    building.build_demo(work)
            register(is_demo=True)
            if no_serve:
                self._announce(None)
            else:
                serve_web(LOOPBACK, port, self._announce)

    def _announce(self, address: str | None) -> None:
        demo = building.describe()
        lines = [
            f"\nThe demo is in {settings.HOME}",
            f"Its model’s AUC on held-out phantoms: {demo['held_out_auc']:.2f}",
            *([f"\nSign in at {address}/accounts/login/"] if address else []),
            f"\n  {'Username':15}{'Password':15}To try",
            *(
                f"  {each['username']:15}{each['password']:15}{building.ACCOUNTS[each['username']]}"
                for each in demo["accounts"]
            ),
        ]
        self.report({"home": str(settings.HOME), "url": address, **demo}, "\n".join(lines))
