import json
from statistics import fmean, stdev

import pytest
from django.core.management import call_command
from django.urls import reverse
from sklearn.metrics import roc_auc_score

from evaluation.errors import InputError
from evaluation.model_uncertainty import means, over_folds
from readerstudy.ai.benchmark import report
from readerstudy.ai.benchmark.cases import start_benchmark
from readerstudy.ai.catalogue import count_seen
from readerstudy.ai.models import IMPORTED, AiModel, Benchmark
from readerstudy.library.models import Breast
from tests.ai.models import finish, mark_cancers, trained
from tests.factories import make_dataset, make_user, plant_model
from tests.inference.examples import BOX, OUTLINE

pytestmark = pytest.mark.django_db


def vendor(dataset, name):
    model = plant_model(dataset, name)
    AiModel.objects.filter(pk=model.pk).update(family=IMPORTED, scale=[0, 1], is_verified=False)
    model.refresh_from_db()
    return model


def result_of(models, unit="breast"):
    benchmark = start_benchmark(models, [], unit, actor=None)
    finish(benchmark.job)
    return Benchmark.objects.get(pk=benchmark.pk).result


def test_models_meet_on_the_cases_that_none_saw_and_all_scored(client):
    dataset = make_dataset(patients=20)
    ours, theirs = trained([dataset], "Ours", test_percent=40), vendor(dataset, "<b>$Theirs_{$")
    failed = ours.predictions.filter(breast__malignant=False).first().breast
    theirs.predictions.filter(breast=failed).update(score=None, failure="Crashed.")
    client.force_login(make_user(is_superuser=True))
    page = client.post(
        reverse("benchmarks"), {"models": [ours.pk, theirs.pk], "unit": "breast"}
    ).url
    finish(Benchmark.objects.get().job)

    result = Benchmark.objects.get().result
    assert [result[name] for name in ("cases", "patients", "seen", "failed")] == [15, 8, 24, 1]
    rows = ours.predictions.exclude(breast=failed).values_list("breast__malignant", "score")
    expected = roc_auc_score(*zip(*rows, strict=True))
    by_name = {model["name"]: model for model in result["models"]}
    assert by_name["Ours"]["measures"]["auc"]["estimate"] == pytest.approx(expected)
    assert abs(result["differences"][0]["estimate"]) == pytest.approx(1 - expected)
    assert by_name["Ours"]["cost"]["flops"] > 0
    assert "calibration_error" not in by_name[theirs.name]["measures"]

    text = client.get(page).text
    assert all(part in text for part in ("&lt;b&gt;", "unverified", "Published on other", "0.964"))
    for plot in ("roc", "pr", "calibration", "confusion"):
        assert b"<svg" in client.get(f"{page}{plot}.svg").content


def test_an_exam_is_rated_by_its_higher_breast_and_needs_both_to_be_negative():
    dataset = make_dataset(patients=6)
    model = vendor(dataset, "Vendor")
    first, second = dataset.exams.order_by("pk")[:2]
    Breast.objects.filter(exam__in=[first, second], side="R").update(malignant=None)
    result = result_of([model], "exam")
    assert (result["cases"], result["malignant"]) == (5, 3)
    assert sorted(result["models"][0]["scores"]) == [0.1, 0.1, 0.9, 0.9, 0.9]
    model.predictions.update(is_of_exam=True)
    with pytest.raises(InputError, match="by exam"):
        result_of([model])


def test_marks_and_outlines_are_scored_against_the_librarys_lesions(capsys, tmp_path):
    dataset = make_dataset(patients=8)
    mark_cancers(dataset)
    Breast.objects.filter(side="R").update(density="D")
    model = vendor(dataset, "Vendor")
    mark = {"view": "CC", "box": BOX, "contour": OUTLINE, "kind": "mass", "score": 0.5}
    model.predictions.filter(breast__side="L").update(marks=[mark])
    call_command("benchmark", "Vendor", "--json", "--plots", tmp_path)
    result = json.loads(capsys.readouterr().out)
    lesions = result["models"][0]["lesions"]
    assert lesions["marks"]["found"]["estimate"] == 0.5
    assert lesions["marks: mass"]["false_marks"]["estimate"] == 4 / 32
    assert lesions["outlines"]["dice"]["estimate"] == 0.5
    assert lesions["heatmaps"]["peak_in_box"]["estimate"] == 0
    assert (tmp_path / "froc.svg").exists()
    groups = {group["value"]: group["models"][0]["auc"] for group in result["subgroups"]}
    assert (groups["B"]["estimate"], groups["D"]) == (1, None)


def test_a_cross_validated_model_is_also_measured_fold_by_fold():
    dataset = make_dataset(patients=16)
    model = trained([dataset], "Folded", folds=3)
    mark = {"view": "CC", "box": BOX, "contour": OUTLINE, "kind": "mass", "score": 0.5}
    model.predictions.filter(fold=model.members()[0], breast__malignant=True).update(marks=[mark])
    result = result_of([model, vendor(dataset, "Vendor")])

    aucs = [
        roc_auc_score(*zip(*own.values_list("breast__malignant", "score"), strict=True))
        for own in (model.predictions.filter(fold=fold) for fold in model.members())
    ]
    (table,) = (each for each in report.tables(result) if "folds" in each.title)
    rows = {label.text: cell.text for label, cell in table.rows}
    assert table.header == ["Figure", "Folded"]
    assert rows["AUC"] == f"{fmean(aucs):.3f} ± {stdev(aucs):.3f}"
    # One fold finds its cancers in one view of two, and the other folds mark nothing.
    assert rows["Dice"] == rows["Found at 1 false"] == "0.167 ± 0.289"
    assert "HD95 (mm)" not in rows


def test_no_common_held_out_patients_is_refused_at_once():
    model = trained([make_dataset(patients=12)], test_percent=0)
    with pytest.raises(InputError, match="0 such cases, and 24 that a model was trained on"):
        result_of([model])


def test_a_fold_that_turns_out_to_have_seen_a_patient_gives_her_no_prediction():
    dataset = make_dataset(patients=2)
    model = plant_model(dataset)
    first, _ = (AiModel.objects.create(name=n, config={}, seed=0, fold_of=model) for n in "12")
    model.predictions.update(fold=first)
    image = dataset.images.first()
    patient = image.breast.exam.patient_id
    assert count_seen(model, [patient]) == 0
    first.seen_images.create(pixel_hash=image.pixel_hash)
    assert count_seen(model, [patient]) == 1


def test_patients_from_elsewhere_are_in_no_folds_spread():
    measure = means([{"hit": hit} for hit in (1, 0, 1, 1, 0, 0)])
    spread = over_folds(measure, [1, 1, 2, 2, None, None])["hit"]
    assert spread == pytest.approx({"mean": 0.75, "sd": stdev([0.5, 1])})
