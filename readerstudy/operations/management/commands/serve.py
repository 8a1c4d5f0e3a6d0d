from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.urls import reverse

from evaluation.errors import InputError
from readerstudy.accounts.people import needs_setup, setup_token
from readerstudy.operations.commands import ProductCommand
from readerstudy.operations.serving import DEFAULT_PORT, LOOPBACK, background_work, serve_web


class Command(ProductCommand):
    help = "Migrate, then run the web server and the workers together."
    may_upgrade = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=DEFAULT_PORT)
        parser.add_argument("--host", default=LOOPBACK, help="the address to listen on")
        parser.add_argument(
            "--plain-http", action="store_true", help="allow unencrypted serving beyond loopback"
        )

    def handle(self, *, host: str, port: int, plain_http: bool, **options: Any) -> None:
        if host not in (LOOPBACK, "localhost", "::1") and not (plain_http and settings.PUBLIC_URL):
            raise InputError(
                "Other machines would reach images and passwords unencrypted. To accept that, "
                "add --plain-http and set READERSTUDY_URL to the address that they will use."
            )
        self.run_server(host, port, **options)

    def run_server(self, host: str, port: int, **options: Any) -> None:
        with background_work():
            serve_web(host, port, self.announce)

    def announce(self, local_address: str) -> None:
        address = settings.PUBLIC_URL or local_address
        setup = f"{address}{reverse('setup')}?token={setup_token()}" if needs_setup() else None
        text = f"Serving {settings.HOME} at {address}"
        if setup:
            text += f"\nCreate the first administrator at {setup}"
        document = {"home": str(settings.HOME), "url": address, "setup_url": setup}
        self.report(document, text)
