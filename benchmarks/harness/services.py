"""Throwaway PostgreSQL, Redis, S3 and proxy servers, on loopback."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import boto3
import psycopg

T = TypeVar("T")
HOST = "127.0.0.1"
_DEPLOY = Path(__file__).resolve().parents[2] / "deploy"


class NotInstalledError(Exception):
    pass


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition: Callable[[], T], seconds: float = 120, step: float = 0.05) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} s for {condition}")
        time.sleep(step)
    return result


def _program(name: str) -> str:
    """Debian keeps servers off an ordinary user's path."""
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    if not (
        found := shutil.which(name) or shutil.which(name, path=":".join([*debian, "/usr/sbin"]))
    ):
        raise NotInstalledError(f"“{name}” is not installed.")
    return found


class Service:
    stop_signal = signal.SIGTERM
    user: str | None = None

    def __enter__(self) -> Self:
        self.port, self.folder = free_port(), Path(tempfile.mkdtemp(prefix="readerstudy-"))
        self._process: subprocess.Popen | None = None
        try:
            self._command = self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self) -> list[str]:
        """Fill the folder, and return the command that serves from it."""
        raise NotImplementedError

    def is_ready(self) -> bool:
        with suppress(OSError), socket.create_connection((HOST, self.port)):
            return True
        return False

    def start(self) -> None:
        with (log := self.folder / "log").open("a") as file:
            self._process = process = subprocess.Popen(
                self._command, cwd=self.folder, stdout=file, stderr=file, user=self.user
            )
        wait_until(lambda: process.poll() is not None or self.is_ready())
        if process.poll() is not None:
            raise RuntimeError(log.read_text())

    def stop(self) -> None:
        if self._process:
            self._process.send_signal(self.stop_signal)
            self._process.wait()


class Postgres(Service):
    # No checkpoint, so that the next start has to recover as from a crash.
    stop_signal = signal.SIGQUIT
    # It refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None

    def prepare(self) -> list[str]:
        options = "--auth trust --username postgres --encoding UTF8 --no-locale --no-sync data"
        initialise = [_program("initdb"), *options.split()]
        if self.user:
            shutil.chown(self.folder, self.user)
        subprocess.run(initialise, cwd=self.folder, user=self.user, check=True, capture_output=True)
        return [_program("postgres"), "-D", "data", "-h", HOST, "-p", str(self.port), "-k", ""]

    def url(self, name: str = "postgres") -> str:
        return f"postgres://postgres@{HOST}:{self.port}/{name}"

    def is_ready(self) -> bool:
        with suppress(psycopg.OperationalError), psycopg.connect(self.url()):
            return True
        return False

    def new_database(self, copy_of: str = "template1") -> dict[str, str]:
        name = f"study_{secrets.token_hex(4)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {copy_of}")
            # A copy's sequences are not safe from a crash until then.
            connection.execute("CHECKPOINT")
        return {"READERSTUDY_DATABASE_URL": self.url(name)}


class Redis(Service):
    def prepare(self) -> list[str]:
        return [_program("redis-server"), "--bind", HOST, "--port", str(self.port), "--save", ""]

    @property
    def url(self) -> str:
        return f"redis://{HOST}:{self.port}/0"


class Bucket(Service):
    """SeaweedFS."""

    stop_signal = signal.SIGKILL

    def prepare(self) -> list[str]:
        self._secret = secrets.token_hex()
        credentials = [{"accessKey": "study", "secretKey": self._secret}]
        identity = {"name": "study", "credentials": credentials, "actions": ["Admin"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        inner = ("master.port", "volume.port", "filer.port")
        ports = [*inner, *(f"{name}.grpc" for name in (*inner, "s3.port"))]
        options = (
            f"server -dir=. -ip={HOST} -ip.bind={HOST} -master.telemetry=false -master.peers=none "
            "-master.volumeSizeLimitMB=64 -volume.max=100 -volume.minFreeSpace=0 "
            f"-s3 -s3.config=s3.json -s3.ip.bind={HOST} -s3.port={self.port} -s3.port.iceberg=0 "
            "-s3.localSocket=s3.sock -filer.localSocket=filer.sock"
        )
        return [_program("weed"), *options.split(), *(f"-{name}={free_port()}" for name in ports)]

    def client(self) -> Any:
        keys = {"aws_access_key_id": "study", "aws_secret_access_key": self._secret}
        return boto3.client("s3", "us-east-1", endpoint_url=f"http://{HOST}:{self.port}", **keys)

    def new_bucket(self) -> dict[str, str]:
        name = f"study-{secrets.token_hex(4)}"
        self.client().create_bucket(Bucket=name)
        return {
            "READERSTUDY_S3_BUCKET": name,
            "READERSTUDY_S3_URL": f"http://{HOST}:{self.port}",
            "READERSTUDY_S3_KEY_ID": "study",
            "READERSTUDY_S3_SECRET": self._secret,
        }


class Proxy(Service):
    """nginx with the configuration in `deploy/`, and a certificate of its own."""

    def __init__(self, web_port: int) -> None:
        self._web_port = web_port

    def prepare(self) -> list[str]:
        self.certificate = self.folder / "tls_certificate"
        request = (
            "openssl req -x509 -newkey rsa:2048 -nodes -keyout tls_key -out tls_certificate "
            f"-subj /CN=study -addext subjectAltName=IP:{HOST}"
        )
        subprocess.run(request.split(), cwd=self.folder, check=True, capture_output=True)
        site = (
            (_DEPLOY / "nginx.conf")
            .read_text()
            .replace("web:8000", f"{HOST}:{self._web_port}")
            .replace("listen 443", f"listen {HOST}:{self.port}")
            .replace("/run/secrets", str(self.folder))
        )
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        scratch = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (self.folder / "nginx.conf").write_text(
            f"daemon off; pid pid; events {{}} http {{ access_log off; {scratch} {site} }}"
        )
        return [_program("nginx"), "-p", str(self.folder), "-c", "nginx.conf", "-e", "stderr"]

    @property
    def url(self) -> str:
        return f"https://{HOST}:{self.port}"
