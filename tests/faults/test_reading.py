"""Whatever breaks, an acknowledged answer is there once."""

import os
import resource
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
import requests

from benchmarks.harness.processes import kill
from benchmarks.harness.services import wait_until
from tests.faults.sites import CASES, READERS, answer, on_both, open_case, persistently, reading

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="It needs Linux’s process controls.")


@pytest.mark.parametrize(
    ("site", "server"), [("sqlite", "serve"), ("postgresql", "web")], indirect=["site"]
)
def test_the_web_server_is_killed_amid_a_thousand_answers(site, server):
    process = site.start_web(server)
    with reading(site, 2 * CASES) as acknowledged:
        for count in (300, 700):
            wait_until(lambda count=count: len(acknowledged) >= count, step=0.01)
            kill(process)
            assert set(acknowledged) <= set(site.answers())
            process = site.start_web(server)
    assert len(acknowledged) == 1000
    assert site.answers() == sorted(acknowledged)
    assert 0 < sum("restart" in each for each in site.interruptions()) <= 2 * READERS


@on_linux
def test_only_a_restart_of_the_whole_server_interrupts_a_read(site):
    server, reader = site.start_web(), site.readers()[0]
    address = open_case(reader)
    for child in Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split():
        os.kill(int(child), signal.SIGKILL)
    persistently(lambda: answer(reader, address))
    address = open_case(reader)
    kill(server)
    site.start_web()
    persistently(lambda: answer(reader, address))
    assert site.interruptions() == [[], ["restart"]]


def test_the_database_crashes_and_restarts(site, postgres):
    site.start_web()
    with reading(site, 12) as acknowledged:
        wait_until(lambda: len(acknowledged) >= 40, step=0.01)
        postgres.stop()
        try:
            health = site.health()
            page = site.coordinator().session.get(f"{site.url}/studies/1/")
        finally:
            postgres.start()
    assert (health["status"], health["database"]) == ("down", False)
    assert (page.status_code, "Try again shortly" in page.text) == (503, True)
    assert len(acknowledged) == 120
    assert site.answers() == sorted(acknowledged)


@on_linux
@pytest.mark.parametrize("site", ["sqlite"], indirect=True)
def test_the_disk_is_full(site):
    """A file size limit of zero fails every write, and needs no privilege to set or lift."""
    server, (reader, *_) = site.start_web("serve"), site.readers()
    address = open_case(reader)
    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    with pytest.raises(requests.HTTPError, match="503"):
        answer(reader, address)
    assert site.answers() == []

    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    answer(reader, address)
    assert site.answers() == [(address.split("/")[-2], "2")]
    assert site.sql("PRAGMA integrity_check") == [("ok",)]


@on_both
def test_two_coordinators_launch_at_once(site):
    site.start_web()
    together = threading.Barrier(4)

    def launch(coordinator):
        together.wait()
        # Those who come second are told that it is no longer a draft.
        with suppress(RuntimeError):
            coordinator.submit("/studies/2/actions/launch/")

    before = site.count("studies_assignment"), site.count("audit_event WHERE action = 'launched'")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(launch, [site.coordinator() for _ in range(4)]))
    assert site.count("studies_assignment") == before[0] + READERS * CASES * 2
    assert site.count("audit_event WHERE action = 'launched'") == before[1] + 1
    assert site.run("verify")["studies"]["draft"] == {"launch": True}


@on_both
def test_answers_race_the_data_lock(site):
    site.start_web()
    with reading(site, 2 * CASES) as acknowledged:
        wait_until(lambda: len(acknowledged) >= 40, step=0.01)
        site.coordinator().submit("/studies/1/actions/lock/")
    assert len(acknowledged) < 1000
    assert site.answers() == sorted(acknowledged)
    # An answer that landed after the lock would have changed the data under the fingerprint.
    assert site.run("verify")["studies"]["open"] == {"launch": True, "answers": True}


def test_the_clock_is_stepped_back(site):
    site.start_web(command=[sys.executable, "-m", "tests.faults.stepped_clock"])
    reader = site.readers()[0]
    address = open_case(reader)
    (site.home / "stepped").touch()
    answer(reader, address, "5")
    answer(reader, open_case(reader), "1")
    assert sorted(birads for _, birads in site.answers()) == ["1", "5"]
    assert site.interruptions() == [["clock"], []]
