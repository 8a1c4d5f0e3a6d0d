import pytest

from readerstudy.operations.management.commands.import_images import Command


@pytest.fixture(autouse=True)
def _already_migrated(monkeypatch):
    monkeypatch.setattr(Command, "uses_database", False)
