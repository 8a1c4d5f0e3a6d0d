"""A study from import to export as `deploy/` runs it, with no disk shared between processes."""

import secrets

import pandas as pd
import pytest

from benchmarks.harness.client import Client
from benchmarks.harness.processes import run, running
from benchmarks.harness.services import Proxy, wait_until
from benchmarks.harness.uploading import import_folder
from readerstudy.demo.phantom_files import write_phantoms
from tests.faults.conftest import started
from tests.faults.sites import Site
from tests.system.scripted import STUDY, launch_and_read


@pytest.fixture
def site(postgres, redis, bucket, tmp_path):
    settings = postgres.new_database() | bucket.new_bucket()
    settings["READERSTUDY_BROKER_URL"] = redis.url
    settings["READERSTUDY_PSEUDONYM_KEY"] = secrets.token_urlsafe(48)
    with Site(tmp_path / "homes/web", settings) as site:
        yield site


@pytest.fixture
def proxy(site):
    yield from started(Proxy(site.port))


def test_a_study_behind_https_on_postgresql_redis_and_s3(site, proxy, bucket, tmp_path, capfd):
    site.settings |= {"READERSTUDY_URL": proxy.url, "READERSTUDY_LOG_LEVEL": "info"}
    # All at once on an empty database, so that they race to migrate it.
    for command in ("worker cpu", "worker gpu", "scheduler"):
        site.enter_context(running(tmp_path / "homes" / command, *command.split(), **site.settings))
    site.start_web()
    list(write_phantoms(tmp_path, patients=16, seed=2))
    wait_until(lambda: site.health()["status"] == "ok", step=0.5)

    coordinator = Client(proxy.url, str(proxy.certificate))
    plain = coordinator.session.get(f"{site.url}/accounts/login/", allow_redirects=False)
    assert plain.headers["Location"] == f"{proxy.url}/accounts/login/"
    coordinator.set_up(site.announced["setup_url"])
    assert {c.name: c.secure for c in coordinator.session.cookies} == {
        "csrftoken": True,
        "sessionid": True,
    }
    assert "max-age" in coordinator.get("/status/").headers["Strict-Transport-Security"]

    import_folder(coordinator, "P", tmp_path / "images", tmp_path / "labels.csv")
    training = {"name": "Tiny", "datasets": 1, "preset": "tiny", "test_percent": 25, "seed": 1}
    coordinator.submit("/models/train/", **training)
    coordinator.wait_for_job("/models/1/")
    strata = [{"where": {"truth": t}, "count": 2} for t in ("malignant", "not malignant")]
    cases = {"datasets": ["P"], "strata": strata}
    coordinator.create_study("Crossover", {"design": {"washout_days": 0}, "cases": cases})
    coordinator.resubmit(f"{STUDY}protocol/design/", model=1)
    coordinator.resubmit(f"{STUDY}protocol/cases/")
    logs = launch_and_read(coordinator, readers=4)

    site.run("export", "Crossover", tmp_path / "bundle")
    reads = pd.read_csv(tmp_path / "bundle/reads.csv", dtype={"birads": str})
    assert list(reads["birads"]) == [birads for log in logs for birads, _ in log]
    assert len(reads) == 32
    assert site.run("verify", "--tidy")["intact"]
    kept = {path.name for path in (tmp_path / "homes").rglob("*") if path.is_file()}
    assert kept == {"secret.key"}
    name = site.settings["READERSTUDY_S3_BUCKET"]
    assert bucket.client().list_objects_v2(Bucket=name, Prefix="staging/")["KeyCount"] == 0
    log = capfd.readouterr().err
    assert '"message": "Job 1 is done."' in log
    assert "PHANTOM" not in log

    for missing in ("PSEUDONYM_KEY", "S3_"):
        rest = {name: value for name, value in site.settings.items() if missing not in name}
        assert f"READERSTUDY_{missing}" in run(tmp_path / "stranger", "verify", **rest).stderr
