"""`python -m tests.upgrade.regenerate` stores a small install as this version writes it.

Once a version is released its archive must stay as it is: raise the version, and add another.
"""

import json
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from benchmarks.harness.processes import call_inside, run_json

STORED = Path(__file__).parent / "stored"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        home = folder / "home"
        facts = call_inside(home, {}, "tests.upgrade.contents.build")
        run_json(home, "backup", folder / "backup")
        run_json(home, "export", facts["locked"], folder / "bundle")
        (folder / "bundle/reads.csv").rename(folder / "reads.csv")
        facts["rows"] = call_inside(home, {}, "tests.upgrade.contents.count_rows")
        (folder / "facts.json").write_text(json.dumps(facts))
        for spare in (folder / "bundle", home / "tmp"):
            shutil.rmtree(spare)
        shutil.make_archive(
            str(STORED / version("readerstudy")), "xztar", folder, owner="root", group="root"
        )
