"""The manual's examples run, its links lead somewhere, and its references are whole."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from benchmarks.harness.processes import run
from readerstudy.accounts.tokens import create_token
from readerstudy.cli import COMMANDS
from readerstudy.demo.simulated_study import simulate_study
from readerstudy.reading.locking import lock_data
from readerstudy.studies.protocol import Protocol
from readerstudy.studies.protocol.files import read_settings
from tests.factories import boss, make_study

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[1]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in [ROOT / "README.md", *DOCS.glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_protocol_reference_has_every_setting_and_a_sound_example():
    text = (DOCS / "protocol.md").read_text()
    assert [name for name in Protocol.model_fields if f"`{name}`" not in text] == []
    protocol = Protocol(**read_settings(example("protocol.md", "toml").encode()))
    assert (protocol.counts, protocol.conflicts()) == ([96, 144], [])


def test_help_and_the_manual_list_every_command(tmp_path):
    ours = {path.stem for path in ROOT.glob("readerstudy/operations/management/commands/[a-z]*.py")}
    assert {name for group in COMMANDS.values() for name in group} == ours
    printed, manual = run(tmp_path / "home", "--help").stdout, (DOCS / "commands.md").read_text()
    assert [name for name in ours if name not in printed or f"`{name}" not in manual] == []
    assert not (tmp_path / "home").exists()


@pytest.mark.django_db(transaction=True)
def test_the_notebook_example_runs(live_server, tmp_path):
    study = make_study(per_class=4)
    simulate_study(study)
    lock_data(study, boss(study))
    given = {"SERVER": live_server.url, "TOKEN": create_token(boss(study)), "NO_PROXY": "*"}
    script = [sys.executable, "-c", example("api.md", "python")]
    printed = subprocess.check_output(script, cwd=tmp_path, env=os.environ | given, text=True)
    assert "assisted minus unassisted" in printed
    assert "simulated-peers/mrmcaov.csv" in zipfile.ZipFile(tmp_path / "study.zip").namelist()
