"""Results against independent calculations from what the readers did."""

import io
import json
import re
import runpy
import zipfile
from contextlib import chdir

import docx
import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook
from scipy.stats import ttest_rel
from sklearn.metrics import roc_auc_score

from evaluation import mrmc
from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.ai.models import Prediction
from readerstudy.library.models import Image, Lesion
from readerstudy.reading import deviations, reads
from readerstudy.reading.locking import lock_data
from readerstudy.results.analysis import compute_results
from readerstudy.results.bundle import as_html, build_bundle
from readerstudy.results.report import build_report
from readerstudy.results.word import as_docx
from readerstudy.results.workbook import build_workbook
from readerstudy.studies.models import Assignment
from tests.factories import boss, make_dataset, make_study, plant_model, read
from tests.system.test_commands import command

pytestmark = pytest.mark.django_db
SCALE = ["1", "2", "3", "4A", "4B", "4C", "5"]
FIGURES = {
    "auc": lambda c: roc_auc_score(c["truth"], c["rank"]),
    "accuracy": lambda c: ((c["rank"] >= 4) == c["truth"]).mean(),
    "sensitivity": lambda c: (c["rank"][c["truth"]] >= 4).mean(),
    "specificity": lambda c: (c["rank"][~c["truth"]] < 4).mean(),
    "time": lambda c: c["seconds"].mean(),
}


def locked(study):
    lock_data(study, boss(study))
    return compute_results(study)


def read_at_random(study, clock):
    rng, log = np.random.default_rng(0), []
    for each in Assignment.objects.filter(reader__study=study):
        rank, seconds = rng.integers(0, 5) + 2 * each.case.malignant, int(rng.integers(1, 20))
        reads.open_read(each)
        clock(seconds=seconds)
        reads.answer(each, {"birads": SCALE[rank]}, "key")
        if study.protocol.is_sequential and each.arm == "assisted":
            seconds += log[-1][-1]
        log.append((each.arm, each.reader_id, each.case.malignant, rank, seconds))
    return pd.DataFrame(log, columns=["arm", "reader", "truth", "rank", "seconds"])


@pytest.mark.parametrize(
    "design",
    [
        {"design": "crossover"},
        {"design": "sequential", "blocks": 2},
        {"design": "separate"},
        {"design": "unassisted"},
    ],
    ids=lambda design: design["design"],
)
def test_results_are_what_the_readers_did_and_every_output_agrees(client, clock, design, tmp_path):
    study = make_study(per_class=6, readers=4, **design)
    cells = read_at_random(study, clock).groupby(["arm", "reader"])
    bundle = build_bundle(locked(study))
    document = json.loads(bundle["results.json"])
    sheet = pd.read_excel(
        io.BytesIO(bundle["results.xlsx"]), "Differences", index_col="endpoint", engine="openpyxl"
    )
    client.force_login(boss(study))
    texts = [
        client.get(f"/studies/{study.pk}/results/").text,
        bundle["report.html"].decode(),
        docx.Document(io.BytesIO(bundle["report.docx"])).element.xml,
    ]
    assert document["primary"] == document["endpoints"]["auc"]["differences"][0]
    for fom, figure in FIGURES.items():
        if fom == "time" and not study.protocol.has_ai_arm:
            continue
        values, ours = cells.apply(figure), document["endpoints"][fom]["differences"][0]
        # The planted model is always right.
        other = values["assisted"] if study.protocol.has_ai_arm else np.ones(4)
        assert ours["estimate"] == pytest.approx(other.mean() - values["unassisted"].mean())
        assert ours["paired_t_test"]["p"] == pytest.approx(
            ttest_rel(other, values["unassisted"]).pvalue
        )
        label = mrmc.FIGURES_OF_MERIT[fom].label
        from_file = mrmc.read_ratings(
            bundle["reads.csv" if fom in ("auc", "time") else "calls.csv"],
            mrmc.FIGURES_OF_MERIT[fom].column,
        )
        again = mrmc.analyze(from_file, fom, threshold=1).differences[0].test
        assert ours["p"] == pytest.approx(again.p) == pytest.approx(sheet.loc[[label], "p"].iloc[0])
        row = sheet.loc[[label]].iloc[0]
        digits = 1 if fom == "time" else 3
        for name in ("estimate", "ci_low", "ci_high"):
            assert ours[name] == pytest.approx(getattr(again, name)) == pytest.approx(row[name])
        shown = "{estimate:+z.{d}f}{ci_low:z.{d}f}to{ci_high:z.{d}f}{p:.4f}".format(
            **ours, d=digits
        )
        assert all(shown.replace("-", "−") in re.sub(r"<[^>]*>|\s", "", text) for text in texts)

    for name in ("reads.csv", "reproduce.py"):
        (tmp_path / name).write_bytes(bundle[name])
    (from_command,) = command("analyze", tmp_path / "reads.csv")["differences"]
    from_api = client.get(f"/api/v1/studies/{study.pk}/results/").json()["primary"]
    assert from_command == from_api == document["primary"]
    with chdir(tmp_path):
        analysis = runpy.run_path("reproduce.py")["analysis"]
    assert analysis.differences[0].as_dict() == document["primary"]


def test_there_are_no_results_before_the_lock():
    with pytest.raises(InputError, match="until its data are locked"):
        compute_results(make_study())


@pytest.mark.parametrize("answered", [0, 1, 11, 16])
def test_an_unfinished_or_uniform_study_gets_reasons_and_counts(answered):
    study = make_study()
    Prediction.objects.filter(breast__malignant=True).update(score=None, failure="Blank.")
    for assignment in Assignment.objects.all()[:answered]:
        read(assignment)
    results = locked(study)
    document = json.loads(json.dumps(results.as_dict(), allow_nan=False))
    assert (document["counts"]["reads"], document["counts"]["missing"]) == (answered, 16 - answered)
    assert document["standalone_ai"] is None
    assert document["primary"]["reason"] in as_html(build_report(results)).decode()
    assert build_workbook(results)


def test_exports_keep_text_as_text_and_people_pseudonymous():
    dataset = make_dataset("=1+1 <b>$\\x$", 4, prefix="MRN")
    dataset.exams.update(attributes={"ward": "PRIVATE"})
    own = [{"text": "<i>Why", "kind": "text"}]
    strata = [{"where": {"dataset": dataset.name}, "count": 4}]
    model = plant_model(dataset, name="=cmd()\x07")
    study = make_study(dataset, model, questions=own, strata=strata, subgroups=["dataset"])
    for assignment in Assignment.objects.all():
        read(assignment, question1="{=SUM(A1)}" if assignment.position % 2 else "=HYPERLINK(1)")
    for user in User.objects.all():
        user.username, user.name, user.email = (f"SECRET{user.pk}@a.example",) * 3
        user.save()
    deviations.withdraw_reader(study.memberships.last(), "Ill", boss(study))
    deviations.exclude_case(study.cases.first(), "@reason <script>", boss(study))
    bundle = build_bundle(locked(study))
    cells = [
        c for sheet in load_workbook(io.BytesIO(bundle["results.xlsx"])) for r in sheet for c in r
    ]
    assert {cell.data_type for cell in cells if str(cell.value).startswith(("=", "{"))} == {"s"}
    table = pd.read_csv(io.BytesIO(bundle["reads.csv"]))
    assert table["stratum"].str.startswith("'=1+1").all()
    assert set(table["answer_question1"]) == {"{=SUM(A1)}", "'=HYPERLINK(1)"}
    assert not any(tag in bundle["report.html"] for tag in (b"<b>", b"<script>"))
    everything = b"".join(map(unpacked, bundle.values()))
    assert b"R01" in unpacked(bundle["report.docx"])
    assert re.findall(rb"MRN0|PRIVATE|SECRET", everything) == []


def unpacked(content):
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def test_a_cancer_called_on_the_wrong_side_is_missed_but_recalled():
    study = make_study(rated="breast", needs_right_side=True, readers=2)
    for each in Assignment.objects.all():
        # Every cancer is on the left. Unassisted, readers call the right.
        called, other = ("L", "R") if each.arm == "assisted" else ("R", "L")
        reads.open_read(each)
        suspicion = "5" if each.case.malignant else "1"
        reads.answer(each, {f"birads_{called}": suspicion, f"birads_{other}": "2"}, "key")
    endpoints = locked(study).endpoints

    def means(fom):
        return [mean.estimate for mean in endpoints[fom].analysis.means.values()]

    assert (means("sensitivity"), means("recall_rate"), means("auc")) == (
        [1, 0],
        [0.5] * 2,
        [1] * 2,
    )


@pytest.mark.parametrize(("margin_mm", "expected"), [(0, [1, 0.5]), (4, [1, 1])])
def test_marks_are_scored_by_the_hit_rule(margin_mm, expected):
    dataset = make_dataset(patients=6)
    Image.objects.update(spacing_mm=1)
    *located, unlocated = Image.objects.filter(breast__malignant=True, view="MLO")
    for image in located:
        Lesion.objects.create(image=image, box=[0.25, 0.25, 0.5, 0.5], malignant=True)
    study = make_study(dataset, per_class=3, asks=["marks"], hit_margin_mm=margin_mm)
    for each in Assignment.objects.all():
        # The images are 64 pixels wide, so the unassisted mark is 3 mm outside the box.
        x = 0.4 if each.arm == "assisted" else 0.5 + 3 / 64
        points = [{"place": 1, "x": 0.9, "y": 0.9}, {"place": 3, "x": x, "y": 0.4}]
        mark = {"kind": "mass", "rating": 80, "points": points}
        read(each, marks=[mark] * each.case.malignant)
    results = locked(study)
    means = results.endpoints["wafroc"].analysis.means
    assert [means[arm].estimate for arm in ("assisted", "unassisted")] == expected
    missing = study.cases.get(exam=unlocated.breast.exam)
    assert f"left out of wAFROC: {missing}." in as_html(build_report(results)).decode()


def test_reliance_counts_changes_by_whether_the_ai_was_right():
    dataset = make_dataset(patients=4)
    # It calls everything malignant, and readers who called everything normal follow it.
    study = make_study(dataset, plant_model(dataset, probability=0.9), design="sequential")
    for each in Assignment.objects.all():
        read(each, "5" if each.arm == "assisted" else "1")
    table = locked(study).reliance.set_index("ai")
    assert table[["pairs", "wrong_to_right", "right_to_wrong"]].T.to_dict("list") == {
        "right": [4, 4, 0],
        "wrong": [4, 0, 4],
    }


@pytest.mark.parametrize(
    ("rules", "counts", "seconds"),
    [
        ({}, (15, 1, 8), 5),
        ({"missing_reads": "pairs"}, (14, 1, 9), 5),
        ({"withdrawn_readers": "keep", "interrupted_reads": "keep"}, (17, 1, 6), None),
    ],
)
def test_the_plans_rules_for_missing_interrupted_and_withdrawn(clock, rules, counts, seconds):
    study = make_study(readers=3, **rules)
    first, second, third = study.memberships.filter(role="reader")
    for each in [
        *first.assignments.all(),
        *second.assignments.all()[:7],
        *third.assignments.all()[:2],
    ]:
        reads.open_read(each)
        clock(seconds=500 if (each.reader, each.position) == (first, 1) else 5)
        reads.answer(each, {"birads": "1"}, "key")
    deviations.withdraw_reader(third, "Moved away", boss(study))
    results = locked(study)
    assert tuple(results.counts[name] for name in ("reads", "missing", "excluded")) == counts
    means = [mean.estimate for mean in results.endpoints["time"].analysis.means.values()]
    assert means == [seconds] * 2 if seconds else max(means) > 5


def test_non_inferiority_and_the_fixed_sequence(clock):
    plan = {"margin": 0.9, "further_endpoints": ["sensitivity", "time"], "method": "dbm"}
    study = make_study(per_class=6, readers=4, **plan)
    read_at_random(study, clock)
    results = locked(study)
    test = results.primary.test
    assert (test.ci_low > -0.9, test.p > 0.05, results.primary.analysis.method) == (
        True,
        True,
        "dbm",
    )
    assert [each.significant for each in results.decisions.values()] == [True, False, False]
    report = docx.Document(io.BytesIO(as_docx(build_report(results))))
    assert "Non-inferiority within 0.9 was shown" in report.paragraphs[1].text
