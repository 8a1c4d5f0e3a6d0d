import shutil
from functools import cache

import pytest

from benchmarks.harness.processes import seed
from benchmarks.harness.services import Bucket, NotInstalledError, Postgres, Redis
from tests.faults.sites import CASES, READERS, Site


def started(service):
    try:
        with service:
            yield service
    except NotInstalledError as missing:
        pytest.skip(str(missing))


@pytest.fixture(scope="session")
def postgres():
    yield from started(Postgres())


@pytest.fixture(scope="session")
def bucket():
    yield from started(Bucket())


@pytest.fixture
def redis():
    yield from started(Redis())


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    @cache
    def build(postgres):
        home, settings = tmp_path_factory.mktemp("template"), {}
        if postgres:
            settings = postgres.new_database()
        sizes = {"exams": CASES, "readers": READERS, "cases": CASES}
        return home, settings, seed(home, settings, **sizes, states=["open", "draft"])

    return build


@pytest.fixture
def site(request, template, tmp_path):
    """Study 1 is open and study 2 a draft. On PostgreSQL, unless the parameter says `sqlite`."""
    is_embedded = getattr(request, "param", "") == "sqlite"
    postgres = None if is_embedded else request.getfixturevalue("postgres")
    home, settings, sessions = template(postgres)
    if postgres:
        settings = postgres.new_database(settings["READERSTUDY_DATABASE_URL"].rpartition("/")[2])
    with Site(shutil.copytree(home, tmp_path / "home"), settings, sessions) as site:
        yield site
