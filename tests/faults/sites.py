"""An install whose processes a test can start and kill, and readers who keep trying."""

import json
import random
import sqlite3
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import psycopg
import pytest
import requests

from benchmarks.harness.client import Client
from benchmarks.harness.processes import announcement, run_json, running
from benchmarks.harness.services import HOST, free_port, wait_until
from evaluation.birads import FORCED_CHOICES

READERS, CASES = 10, 50
WORKLIST = "/api/studies/1/worklist/"
on_both = pytest.mark.parametrize("site", ["sqlite", "postgresql"], indirect=True)


class Site(ExitStack):
    def __init__(self, home, settings, sessions=None):
        super().__init__()
        self.home, self.settings, self.sessions = home, dict(settings), sessions
        self.port = free_port()
        self.url = f"http://{HOST}:{self.port}"

    def start(self, *arguments, **options):
        return self.enter_context(running(self.home, *arguments, **self.settings | options))

    def start_web(self, name="web", **options):
        server = self.start(name, "--port", self.port, "--json", **options)
        self.announced = announcement(server)
        return server

    def run(self, *arguments):
        return run_json(self.home, *arguments, **self.settings)

    def coordinator(self):
        return Client.resuming(self.url, self.sessions["coordinator"])

    def readers(self):
        return [Client.resuming(self.url, key) for key in self.sessions["readers"]]

    def health(self):
        return Client(self.url).session.get(f"{self.url}/health/", timeout=30).json()

    def sql(self, statement):
        if url := self.settings.get("READERSTUDY_DATABASE_URL"):
            connection = psycopg.connect(url, autocommit=True)
        else:
            connection = sqlite3.connect(self.home / "database.sqlite3", isolation_level=None)
        with closing(connection):
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def count(self, rows):
        return self.sql(f"SELECT count(*) FROM {rows}")[0][0]

    def answers(self):
        """Sorted pairs of an assignment and its category, straight from the tables."""
        rows = self.sql(
            'SELECT assignment_id, CAST("values" AS text) FROM reading_answer '
            "JOIN reading_read ON reading_read.id = read_id"
        )
        return sorted((str(uuid.UUID(str(key))), json.loads(text)["birads"]) for key, text in rows)

    def interruptions(self):
        rows = self.sql("SELECT CAST(interruptions AS text) FROM reading_read ORDER BY id")
        return [json.loads(text) for (text,) in rows]

    def skip_the_silence(self):
        """Instead of waiting the 45 s after which a silent job is requeued."""
        self.sql("UPDATE jobs_job SET heartbeat_at = '2020-01-01 00:00:00'")

    def wait_for_jobs(self):
        wait_until(
            lambda: not self.count("jobs_job WHERE state IN ('queued', 'running')"), 240, 0.2
        )
        assert self.sql("SELECT message FROM jobs_job WHERE state <> 'done'") == []


def persistently(attempt):
    """As the reading room does: again after anything but a refusal."""
    deadline = time.monotonic() + 90
    while True:
        try:
            return attempt()
        except requests.RequestException as error:
            is_refusal = error.response is not None and error.response.status_code < 500
            if is_refusal or time.monotonic() > deadline:
                raise
            time.sleep(0.3)


def open_case(reader):
    address = persistently(lambda: reader.get(WORKLIST)).json()["upcoming"][0]["url"]
    persistently(lambda: reader.call(f"{address}open/"))
    return address


def answer(reader, address, birads="2", **more):
    return reader.call(f"{address}answer/", answer={"birads": birads}, key="key", **more)


@contextmanager
def reading(site, cases_each):
    """Every reader reads during the block. Yields the answers acknowledged so far."""
    acknowledged = []

    def read(reader, seed):
        rng = random.Random(seed)
        for _ in range(cases_each):
            try:
                address, birads = open_case(reader), rng.choice(FORCED_CHOICES)
                persistently(lambda a=address, b=birads: answer(reader, a, b))
            except (requests.HTTPError, IndexError):
                # Only the data lock may turn a reader away.
                assert reader.get(WORKLIST).json()["state"] == "closed"
                return
            acknowledged.append((address.split("/")[-2], birads))

    with ThreadPoolExecutor(READERS) as pool:
        readings = pool.map(read, site.readers(), range(READERS))
        yield acknowledged
        list(readings)
