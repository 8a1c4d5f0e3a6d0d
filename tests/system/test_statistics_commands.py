import io
import json

import pytest
from django.core.management import CommandError, call_command

from benchmarks.harness.processes import run
from evaluation import mrmc
from tests.evaluation.mrmc_data import as_csv, study

READS = study(cases=30)


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "reads.csv").write_bytes(as_csv(READS.eval("site = case // 15")))
    return path


def printed(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), stdout=output)
    return output.getvalue()


def document(*arguments):
    return json.loads(printed(*arguments, "--json"))


def test_several_endpoints_are_adjusted_and_the_margin_is_the_primarys(file, tmp_path):
    options = ["--fom=auc", "--fom=time", "--margin=0.3", "--by=site", "--agreement"]
    found = document("analyze", file, *options, "--plot", tmp_path / "plot.svg")
    auc, time = mrmc.analyze(READS, margin=0.3), mrmc.analyze(READS, "time")
    low, high = sorted(each.differences[0].claim_p for each in (auc, time))
    adjusted = sorted(each["adjusted_p"] for each in found["decisions"].values())
    assert adjusted == pytest.approx([2 * low, max(2 * low, high)])
    assert list(found["decisions"]) == [
        "AUC, a non-inferior to b",
        "Reading time (s), a differs from b",
    ]
    assert found["other_endpoints"]["time"]["differences"][0]["non_inferiority"] is None
    assert [each["cases"] for each in found["subgroups"].values()] == [15, 15]
    assert b"<svg" in (tmp_path / "plot.svg").read_bytes()
    assert f"p {high:.4f}" in printed("analyze", file, *options)


def test_convert_writes_a_file_that_analyses_alike_and_overwrites_nothing(file, tmp_path):
    arguments = ("convert", file, tmp_path / "out.xlsx", "--to=rjafroc")
    printed(*arguments)
    one, other = (document("analyze", each)["differences"][0]["p"] for each in arguments[1:3])
    assert one == pytest.approx(other)
    with pytest.raises(CommandError, match="exists"):
        printed(*arguments)


def test_analyze_runs_without_a_home_folder_and_fails_in_one_line(file, tmp_path):
    assert "a minus b" in run(tmp_path / "home", "analyze", file).stdout
    failed = run(tmp_path / "home", "analyze", file, "--fom=ppv")
    assert (failed.returncode, failed.stdout, failed.stderr.count("\n")) == (1, "", 1)
    assert not (tmp_path / "home").exists()


def test_power_from_each_source(file, data):
    pilot = document("power", "--pilot", data / "mrmc/vandyke.csv", "--gain=0.05", "--readers=6")
    assert pilot["sample_size"]["cases"] == 170
    ranges = ["--ranges", 0.1, 0.05, "--unassisted=0.75", "--gain=0.1", "--arm-correlation=0.47"]
    assert document("power", *ranges)["diseased"] == 25
    simulated = mrmc.simulate_power(mrmc.read_ratings(file.read_bytes()))
    assert document("power", "--schedule", file)["power"] == simulated.power
    assert "unreachable" in printed("power", "--gain=0.01", "--readers=4")
