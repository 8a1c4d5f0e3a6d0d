"""Marks that choose which tests run where."""

import pytest

_SLOW_FOLDERS = {"system", "ai", "browser", "inference"}
_DATABASE_FIXTURES = {"db", "transactional_db", "live_server"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    # The longest start first, so that parallel runs end together.
    items.sort(key=lambda item: item.path.parent.name not in _SLOW_FOLDERS)
    for item in items:
        if item.path.parent.name == "faults":
            item.add_marker(pytest.mark.servers)
        if item.get_closest_marker("django_db") or _DATABASE_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.database)
