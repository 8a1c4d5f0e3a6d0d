import json

import pandas as pd

from benchmarks.harness.client import Client
from benchmarks.harness.processes import run, run_json, serving


def test_the_demo_builds_offline_serves_and_exports(tmp_path):
    elsewhere = {"READERSTUDY_DATABASE_URL": "postgres://must-not-be-used", "HF_HUB_OFFLINE": "1"}
    with serving(tmp_path, "demo", **elsewhere) as demo:
        assert demo["held_out_auc"] >= 0.8
        landing = {}
        for account in demo["accounts"]:
            client = Client(demo["url"])
            client.sign_in(**account)
            landing[account["username"]] = client.get("/").text
    assert "Start reading" in landing["reader"]
    assert "Answer the questionnaire" in landing["evaluator"]
    assert demo["finished_study"] in landing["researcher"]
    assert [path.name for path in tmp_path.iterdir()] == ["demo"]
    assert run_json(tmp_path, "demo", "--no-serve")["accounts"] == demo["accounts"]

    home, bundle = tmp_path / "demo", tmp_path / "bundle"
    run_json(home, "export", demo["finished_study"], bundle)
    results = json.loads((bundle / "results.json").read_text())
    (difference,) = run_json(home, "analyze", bundle / "reads.csv")["differences"]
    assert difference == results["primary"]
    assert results["simulated"]
    assert results["surveys"][0]["respondents"] == 8
    reads = pd.read_csv(bundle / "reads.csv", parse_dates=["opened_at"])
    assert reads["simulated"].all()
    gaps = reads.groupby(["reader", "case"])["opened_at"].agg(lambda at: at.max() - at.min())
    assert gaps.min() >= pd.Timedelta(days=28)
    assert "until its data are locked" in run(home, "export", demo["open_study"], bundle).stderr


def test_the_demo_never_overwrites_real_data(tmp_path, data):
    run_json(
        tmp_path / "demo", "import_images", data / "mammograms/dicom/spacing", "--dataset", "Real"
    )
    assert "holds real data" in run(tmp_path, "demo", "--no-serve").stderr
