"""The BINA study's design on real mammograms, with a pretrained network."""

import json

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from benchmarks.harness.client import Client
from benchmarks.harness.processes import run_json, serving
from tests.system.scripted import STUDY, launch_and_read


@pytest.mark.usefixtures("pretrained_weights")
def test_a_study_on_inbreast(data, tmp_path):
    home, images = tmp_path / "home", data / "mammograms/images/inbreast"
    imported = run_json(
        home, "import_images", images, "--dataset", "INbreast", "--labels", images / "labels.csv"
    )
    assert [imported[name] for name in ("patients", "exams", "images")] == [87, 94, 326]
    assert {each["file"] for each in imported["rejected"]} == {
        "ai_detections.csv",
        "cancer_boxes.csv",
    }

    with serving(home) as server:
        coordinator = Client(server["url"])
        coordinator.set_up()
        strata = [{"where": {"birads_group": g}, "count": 10} for g in ("1", "2/3", "4", "5/6")]
        drawn = {"datasets": ["INbreast"], "unit": "breast", "strata": strata, "seed": 1}
        design = {"design": "separate", "order": "fixed"}
        coordinator.create_study("BINA", {"design": design, "cases": drawn})
        coordinator.resubmit(f"{STUDY}protocol/cases/")
        coordinator.submit(
            "/models/train/",
            name="ViTGEMC",
            datasets=1,
            preset="cpu",
            keep_out=1,
            test_percent=0,
            seed=1,
        )
        assert "<dt>Training patients</dt><dd>47</dd>" in coordinator.wait_for_job("/models/1/")
        coordinator.resubmit(f"{STUDY}protocol/design/", model=1)
        logs = launch_and_read(coordinator, readers=4)

    run_json(home, "export", "BINA", tmp_path)
    cases, reads = (
        pd.read_csv(tmp_path / name, dtype={"birads": str}) for name in ("cases.csv", "reads.csv")
    )
    groups = cases["birads"].str[0].replace({"3": "2", "6": "5"})
    assert groups.value_counts().to_dict() == {"1": 10, "2": 10, "4": 10, "5": 10}
    assert list(cases["truth"] == 1) == list(cases["birads"].isin(["4B", "4C", "5", "6"]))
    for log, (_, own) in zip(logs, reads.groupby("reader"), strict=True):
        assert list(own["birads"]) == [birads for birads, _ in log]
        assert list(own["arm"]) == ["unassisted"] * 20 + ["assisted"] * 20
        assert list(own["ai_score"][20:]) == pytest.approx([shown for _, shown in log[20:]])

    results = json.loads((tmp_path / "results.json").read_text())
    aucs = reads.groupby(["arm", "reader"]).apply(
        lambda own: roc_auc_score(own["truth"], own["rating"])
    )
    assert results["primary"]["estimate"] == pytest.approx(
        aucs["assisted"].mean() - aucs["unassisted"].mean()
    )
    assert results["endpoints"]["auc"]["design"] == "cases nested in arm"
    assert results["standalone_ai"]["auc"] == pytest.approx(
        roc_auc_score(cases["truth"], cases["ai_score"])
    )
