"""Whatever breaks, a job finishes once."""

import resource
import sys
from datetime import timedelta
from unittest.mock import patch

import pytest
from redis import Redis

from benchmarks.harness.processes import call_inside, kill
from benchmarks.harness.services import wait_until
from benchmarks.harness.uploading import import_folder
from readerstudy.demo.phantom_files import write_phantoms
from readerstudy.operations import stored_files
from tests.faults.sites import answer, open_case

PATIENTS = 16
IMAGES = "library_image WHERE dataset_id IN (SELECT id FROM library_dataset WHERE name = 'New')"


@pytest.fixture(scope="session")
def phantoms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("phantoms")
    list(write_phantoms(folder, PATIENTS, seed=2))
    return folder


@pytest.fixture
def site(site, redis):
    site.settings["READERSTUDY_BROKER_URL"] = redis.url
    site.start("scheduler")
    site.start_web()
    return site


def queue_import(site, phantoms):
    """Upload a dataset, and leave without waiting or dismissing. Returns the import's page."""
    client = site.coordinator()
    client.wait_for_job, client.submit = (lambda page: page), (lambda page: None)
    return import_folder(client, "New", phantoms / "images", phantoms / "labels.csv")


def tidy_at_once():
    with patch.object(stored_files, "_SETTLED", timedelta(0)):
        return stored_files.erase_spare_files()


def assert_nothing_spare_or_broken(site):
    checked = site.run("verify")["files"]["checked"]
    stored = [path for path in (site.home / "files").glob("[!.]*/**/*") if path.is_file()]
    assert len(stored) == checked + site.count("ai_blob WHERE key NOT LIKE 'weights/%'")


def test_a_worker_is_killed_amid_import_training_and_prediction(site, phantoms):
    def replace(worker, once):
        wait_until(once, step=0.02)
        kill(worker)
        assert site.count("jobs_job WHERE state = 'running'") == 1
        site.skip_the_silence()
        worker = site.start("worker")
        site.wait_for_jobs()
        return worker

    coordinator = site.coordinator()
    page = queue_import(site, phantoms)
    assert "No worker is serving the cpu queue" in coordinator.get(page).text
    worker = replace(site.start("worker"), once=lambda: site.count(IMAGES) >= 5)
    assert site.count(IMAGES) == 4 * PATIENTS

    ((dataset,),) = site.sql("SELECT max(id) FROM library_dataset")
    training = {"name": "Tiny", "datasets": dataset, "preset": "tiny", "test_percent": 0, "seed": 1}
    coordinator.submit("/models/train/", **training)
    worker = replace(worker, once=lambda: site.count("ai_blob"))
    assert site.count("ai_aimodel WHERE folder <> ''") == 2

    ((model,),) = site.sql("SELECT max(id) FROM ai_aimodel")
    predictions = f"ai_prediction WHERE model_id = {model}"
    coordinator.submit(f"/models/{model}/predictions/", dataset=2)
    replace(worker, once=lambda: site.count(predictions))
    assert site.count(f"{predictions} AND failure = ''") == site.count(
        "library_breast JOIN library_exam e ON e.id = exam_id WHERE dataset_id = 2"
    )
    # A kill between storing a file and saving its row leaves that one file to `verify --tidy`.
    assert call_inside(site.home, site.settings, "tests.faults.test_jobs.tidy_at_once") <= 1
    assert_nothing_spare_or_broken(site)


def test_redis_loses_its_queue_and_then_goes_down(site, redis, phantoms):
    queue_import(site, phantoms)
    assert Redis.from_url(redis.url).llen("cpu") == 1
    Redis.from_url(redis.url).flushall()
    site.start("worker", "cpu")
    site.skip_the_silence()
    site.wait_for_jobs()

    redis.stop()
    reader = site.readers()[0]
    answer(reader, open_case(reader))
    queue_import(site, phantoms)
    health = site.health()
    assert (health["status"], health["broker"]) == ("degraded", False)
    assert health["queues"]["cpu"] == {"workers": 1, "gpus": [], "waiting": 1, "running": 0}

    redis.start()
    site.skip_the_silence()
    site.wait_for_jobs()
    assert (site.count(IMAGES), len(site.answers())) == (4 * PATIENTS, 1)


def test_the_database_restarts_amid_an_import(site, postgres, phantoms):
    queue_import(site, phantoms)
    site.start("worker", "cpu")
    wait_until(lambda: site.count(IMAGES) >= 5, step=0.02)
    postgres.stop()
    postgres.start()
    assert site.count(IMAGES) < 4 * PATIENTS
    site.skip_the_silence()
    site.wait_for_jobs()
    assert site.count(IMAGES) == 4 * PATIENTS
    assert_nothing_spare_or_broken(site)


@pytest.mark.skipif(sys.platform != "linux", reason="It needs Linux’s process controls.")
def test_the_workers_disk_fills_amid_an_import(site, phantoms):
    page, worker = queue_import(site, phantoms), site.start("worker", "cpu")
    wait_until(lambda: site.count(IMAGES) >= 5, step=0.02)
    resource.prlimit(worker.pid, resource.RLIMIT_FSIZE, (1000, resource.RLIM_INFINITY))
    wait_until(lambda: site.count("jobs_job WHERE state = 'failed'"))
    assert "disk is full" in site.coordinator().session.get(site.url + page).text

    resource.prlimit(worker.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    site.coordinator().wait_for_job(queue_import(site, phantoms))
    assert site.count(IMAGES) == 4 * PATIENTS
    assert_nothing_spare_or_broken(site)
    assert list((site.home / "files/.drafts").iterdir()) == []
