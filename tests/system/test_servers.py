"""The same code on PostgreSQL and Redis."""

import os

import pandas as pd
import pytest

from benchmarks.harness.client import Client
from benchmarks.harness.processes import run_json, serving
from readerstudy.demo.phantom_files import write_phantoms
from tests.system.scripted import STUDY, launch_and_read


@pytest.fixture
def servers():
    if not (os.environ.get("TEST_POSTGRES_URL") and os.environ.get("TEST_REDIS_URL")):
        pytest.skip("Set TEST_POSTGRES_URL and TEST_REDIS_URL to servers that tests may use.")
    import psycopg

    url, name = os.environ["TEST_POSTGRES_URL"], f"readerstudy_{os.getpid()}"
    with psycopg.connect(url, autocommit=True) as postgres:
        postgres.execute(f"CREATE DATABASE {name}")
        yield {
            "READERSTUDY_DATABASE_URL": f"{url.rpartition('/')[0]}/{name}",
            "READERSTUDY_BROKER_URL": os.environ["TEST_REDIS_URL"],
        }
        postgres.execute(f"DROP DATABASE {name} WITH (FORCE)")


def test_training_before_drawing_then_a_crossover(servers, tmp_path):
    home = tmp_path / "home"
    list(write_phantoms(tmp_path, patients=16, seed=2))
    run_json(
        home,
        "import_images",
        tmp_path / "images",
        "--dataset",
        "P",
        "--labels",
        tmp_path / "labels.csv",
        **servers,
    )
    with serving(home, **servers) as server:
        coordinator = Client(server["url"])
        coordinator.set_up()
        coordinator.submit(
            "/models/train/", name="Tiny", datasets=1, preset="tiny", test_percent=25, seed=1
        )
        coordinator.wait_for_job("/models/1/")
        strata = [{"where": {"truth": t}, "count": 2} for t in ("malignant", "not malignant")]
        cases = {"datasets": ["P"], "strata": strata}
        coordinator.create_study("Crossover", {"design": {"washout_days": 0}, "cases": cases})
        coordinator.resubmit(f"{STUDY}protocol/design/", model=1)
        coordinator.resubmit(f"{STUDY}protocol/cases/")
        logs = launch_and_read(coordinator, readers=4)

    run_json(home, "export", "Crossover", tmp_path, **servers)
    reads = pd.read_csv(tmp_path / "reads.csv", dtype={"birads": str})
    assert list(reads["birads"]) == [birads for log in logs for birads, _ in log]
    assert len(reads) == 32
    assert list(home.glob("*.sqlite3")) == []
