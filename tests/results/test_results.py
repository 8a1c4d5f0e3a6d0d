import io
import json

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook
from scipy.stats import ttest_rel
from sklearn.metrics import roc_auc_score

from evaluation import mrmc
from evaluation.errors import InputError
from readerstudy.ai.models import Prediction
from readerstudy.reading import reads
from readerstudy.reading.monitoring import lock_data
from readerstudy.results.analysis import compute_results
from readerstudy.results.bundle import build_bundle
from readerstudy.studies.models import Assignment
from tests.factories import make_dataset, make_study, member, plant_model, read

pytestmark = pytest.mark.django_db
SCALE = ["1", "2", "3", "4A", "4B", "4C", "5"]


def locked(study):
    lock_data(study, member(study, "coordinator").user)
    return compute_results(study)


@pytest.mark.parametrize("design", ["crossover", "separate"])
def test_results_are_what_the_readers_did_and_every_output_agrees(client, clock, design):
    study = make_study(per_class=6, readers=3, design=design)
    rng, log = np.random.default_rng(0), []
    for each in Assignment.objects.all():
        rank, seconds = rng.integers(0, 5) + 2 * each.case.malignant, int(rng.integers(1, 20))
        reads.open_read(each)
        clock(seconds=seconds)
        reads.answer(each, SCALE[rank], "key")
        log.append((each.arm, each.reader_id, each.case.malignant, rank, seconds))
    cells = pd.DataFrame(log, columns=["arm", "reader", "truth", "rank", "seconds"]).groupby(
        ["arm", "reader"]
    )
    expected = {
        "auc": lambda c: roc_auc_score(c["truth"], c["rank"]),
        "accuracy": lambda c: ((c["rank"] >= 4) == c["truth"]).mean(),
        "sensitivity": lambda c: (c["rank"][c["truth"]] >= 4).mean(),
        "specificity": lambda c: (c["rank"][~c["truth"]] < 4).mean(),
        "time": lambda c: c["seconds"].mean(),
    }

    bundle = build_bundle(locked(study))
    document = json.loads(bundle["results.json"])
    sheet = pd.read_excel(io.BytesIO(bundle["results.xlsx"]), "Differences", engine="openpyxl")
    client.force_login(member(study, "coordinator").user)
    page = client.get(f"/studies/{study.pk}/results/").text
    assert document["primary"] == document["endpoints"]["auc"]["differences"][0]
    for row, (fom, figure) in enumerate(expected.items()):
        values, ours = cells.apply(figure), document["endpoints"][fom]["differences"][0]
        assert (ours["a"], ours["b"]) == ("assisted", "unassisted")
        assert ours["estimate"] == pytest.approx(
            values["assisted"].mean() - values["unassisted"].mean()
        )
        assert ours["paired_t_test"]["p"] == pytest.approx(
            ttest_rel(values["assisted"], values["unassisted"]).pvalue
        )
        from_file = mrmc.read_ratings(bundle["reads.csv"], mrmc.FIGURES_OF_MERIT[fom].column)
        again = (
            mrmc.analyze(from_file, fom, threshold=mrmc.parse_threshold("4B", from_file))
            .differences[0]
            .test
        )
        assert ours["p"] == pytest.approx(again.p) == pytest.approx(sheet["p"][row])
        assert f"{ours['p']:.4f}" in page


def test_there_are_no_results_before_the_lock():
    with pytest.raises(InputError, match="until its data are locked"):
        compute_results(make_study())


@pytest.mark.parametrize("answered", [0, 1, 8, 11, 16])
def test_an_unfinished_or_uniform_study_gets_reasons_and_counts(client, answered):
    study = make_study()
    Prediction.objects.filter(breast__malignant=True).update(score=None, failure="Blank.")
    for assignment in Assignment.objects.all()[:answered]:
        read(assignment)
    document = json.loads(build_bundle(locked(study))["results.json"])
    assert (document["counts"]["reads"], document["counts"]["missing"]) == (answered, 16 - answered)
    assert document["primary"]["reason"]
    assert document["standalone_ai"] is None
    client.force_login(member(study, "coordinator").user)
    assert document["primary"]["reason"] in client.get(f"/studies/{study.pk}/results/").text


def test_exports_keep_text_as_text_and_people_pseudonymous():
    dataset = make_dataset("=1+1", 4, prefix="MRN")
    study = make_study(dataset, plant_model(dataset, name="=cmd()\x07"))
    bundle = build_bundle(locked(study))
    workbook = load_workbook(io.BytesIO(bundle["results.xlsx"]))
    cells = [cell for sheet in workbook for row in sheet for cell in row]
    assert {cell.data_type for cell in cells if str(cell.value).startswith("=")} == {"s"}
    assert pd.read_csv(io.BytesIO(bundle["reads.csv"]))["stratum"].str.startswith("'=1+1").all()
    everything = str([cell.value for cell in cells]) + str(
        [bundle[name] for name in bundle if "xlsx" not in name]
    )
    assert "MRN" not in everything
    assert member(study).user.username not in everything
