"""Marks that choose which tests run where."""

import pytest

# These spend their time in torch or Chromium, and the whole-stack study covers their tables.
_SLOW_FOLDERS = {"browser", "inference"}
_TRAINING_FILES = {"test_training.py"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    # The longest start first, so that parallel runs end together.
    items.sort(key=lambda item: item.path.parent.name not in {"system", "ai", *_SLOW_FOLDERS})
    for item in items:
        if item.path.parent.name == "faults":
            item.add_marker(pytest.mark.servers)
        uses_database = item.get_closest_marker("django_db") or "db" in item.fixturenames
        is_slow = item.path.parent.name in _SLOW_FOLDERS or item.path.name in _TRAINING_FILES
        if uses_database and not is_slow:
            item.add_marker(pytest.mark.database)
