"""What any version stored opens whole in this one. See `regenerate.py`."""

import json
import tarfile

import pandas as pd
import pytest

from benchmarks.harness.processes import call_inside, run_json
from tests.upgrade.regenerate import STORED


@pytest.fixture(params=sorted(STORED.iterdir()), ids=lambda path: path.name)
def stored(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def assert_intact(home, facts):
    verified = run_json(home, "verify")
    assert verified["studies"][facts["locked"]] == {"launch": True, "answers": True}
    assert verified["files"]["checked"] > 4 * facts["rows"]["library.Image"]


def test_a_stored_data_folder_opens_whole(stored):
    home, facts = stored / "home", json.loads((stored / "facts.json").read_text())
    found = call_inside(home, {}, "tests.upgrade.contents.use", still_open=facts["open"])
    assert {name: found["rows"][name] for name in facts["rows"]} == facts["rows"]
    assert found["added"] == 4

    assert_intact(home, facts)
    run_json(home, "export", facts["locked"], stored / "bundle")
    then = pd.read_csv(stored / "reads.csv")
    pd.testing.assert_frame_equal(pd.read_csv(stored / "bundle/reads.csv")[then.columns], then)


def test_a_stored_backup_is_restored(stored):
    run_json(stored / "new", "restore", stored / "backup")
    assert_intact(stored / "new", json.loads((stored / "facts.json").read_text()))
    key = (stored / "home/pseudonym.key").read_text()
    assert (stored / "new/pseudonym.key").read_text() == key
