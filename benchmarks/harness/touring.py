"""Every kind of page and command on a seeded install, each timed in a process of its own."""

import gc
import io
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr
from functools import partial
from multiprocessing.connection import Connection

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.test import Client

from readerstudy.library.models import Dataset
from readerstudy.operations.serving import load_site
from readerstudy.reading.models import Answer, Read
from readerstudy.studies.models import Assignment, Study

Step = tuple[str, Callable[[], object]]
_PAGES = """
    / /people/ /audit/ /status/ /health/ /models/ /models/1/ /models/1/predictions/ /benchmarks/
    /library/ /library/{dataset}/ /library/{dataset}/contact-sheet/ /library/{dataset}/settings/
    /library/exams/{exam}/ /api/exams/{exam}/images/
    /studies/1/ /studies/1/protocol/ /studies/1/protocol/cases/ /api/studies/1/preview/
    /studies/2/ /studies/2/people/ /studies/2/deviations/ /studies/2/audit/
"""
_PEAK_UNITS_PER_MEGABYTE = 10**6 if sys.platform == "darwin" else 10**3


def tour(coordinator: str, readers: list[str]) -> dict[str, dict[str, float]]:
    """Study 1 is a draft, and study 2 has been read."""
    load_site()
    return {name: _cost(name, work) for name, work in _steps(coordinator, readers[0])}


def _steps(coordinator: str, reader: str) -> Iterator[Step]:
    dataset = Dataset.objects.get(name="Library")
    for page in _PAGES.split():
        path = page.format(dataset=dataset.pk, exam=dataset.exams.latest("pk").pk)
        yield page, partial(_request, coordinator, "GET", path)

    # Give the first reader their last case back, so that their whole history lies before it.
    last = Assignment.objects.filter(reader__user__username="reader0").last()
    Answer.objects.filter(read__assignment=last).delete()
    Read.objects.filter(assignment=last).delete()
    assert last is not None
    last.set_status(Assignment.Status.WAITING)
    yield "worklist", partial(_request, reader, "GET", "/api/studies/2/worklist/")
    yield "open", partial(_request, reader, "POST", f"/api/assignments/{last.pk}/open/")
    body = '{"answer": {"birads": "2"}, "key": "key"}'
    yield "answer", partial(_request, reader, "POST", f"/api/assignments/{last.pk}/answer/", body)

    for study, action in ((1, "launch"), (2, "lock")):
        yield action, partial(_request, coordinator, "POST", f"/studies/{study}/actions/{action}/")
    assert not Study.objects.filter(state=Study.State.DRAFT).exists()
    yield "results", partial(_request, coordinator, "GET", "/studies/2/results/")
    yield "export", partial(_command, "export", "read", settings.HOME / "bundle")
    yield "verify", partial(_command, "verify")
    yield "backup", partial(_command, "backup", settings.HOME / "backup")


def _request(session_key: str, method: str, path: str, body: str = "") -> None:
    browser = Client(SERVER_NAME="localhost")
    browser.cookies["sessionid"] = session_key
    response = browser.generic(method, path, body, "application/json")
    if response.status_code >= 400 or "login" in response.get("Location", ""):
        raise RuntimeError(f"{path} answered {response.status_code}.")


def _command(*arguments: object) -> None:
    with redirect_stderr(io.StringIO()):
        call_command(*map(str, arguments), stdout=io.StringIO())


def _cost(name: str, work: Callable[[], object]) -> dict[str, float]:
    """A fork starts with no peak of its own, so the growth of its peak is this work's memory."""

    def measure(pipe: Connection) -> None:
        gc.freeze()
        before, start, cpu = _peak(), time.perf_counter(), time.process_time()
        work()
        seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
        pipe.send({"seconds": seconds, "cpu_seconds": cpu, "megabytes": _peak() - before})

    connection.close()
    receiving, sending = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=measure, args=[sending], name=name)
    child.start()
    sending.close()
    child.join()
    return receiving.recv()


def _peak() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / _PEAK_UNITS_PER_MEGABYTE
