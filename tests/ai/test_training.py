import io
import json
from zipfile import ZipFile

import pytest
from django.urls import reverse
from sklearn.metrics import roc_auc_score

from evaluation.errors import InputError
from readerstudy.ai import folders, planning
from readerstudy.ai.catalogue import (
    count_seen,
    request_predictions,
    stored_predictions,
    unseen_inputs,
)
from readerstudy.ai.deleting import delete_model
from readerstudy.ai.inputs import inputs_of, patient_of
from readerstudy.ai.models import Blob
from readerstudy.ai.predicting import load_model
from readerstudy.jobs import running
from readerstudy.jobs.models import Job
from readerstudy.library.models import Breast, Image, Patient
from tests.ai.models import finish, start, trained
from tests.factories import (
    breast_pixels,
    import_files,
    make_dataset,
    make_study,
    make_user,
    picture_file,
)

pytestmark = pytest.mark.django_db


def hashes(patients):
    images = Image.objects.filter(breast__exam__patient__in=patients)
    return set(images.values_list("pixel_hash", flat=True))


def striped_dataset():
    files, sheet = {}, "file,patient,side,view,birads\n"
    for patient in range(16):
        pixels = breast_pixels([patient, 1])
        pixels[::16] = pixels[1::16] = pixels[2::16] = 20
        files[f"s{patient}.png"] = picture_file(pixels)
        sheet += f"s{patient}.png,s{patient},L,MLO,{5 if patient % 2 else 1}\n"
    return import_files(files, sheet, name="Striped")[0]


def test_no_image_is_on_both_sides_even_under_another_name():
    first, second = make_dataset("A", 20), make_dataset("B", 20, prefix="renamed")
    kept_out = list(first.exams.values_list("patient", flat=True)[:4])
    model = start([first, second], keep_out=kept_out)
    training, test = hashes(model.training_patients.all()), hashes(model.test_patients.all())
    assert (len(training), len(test)) == (48, 16)
    assert len(training | test | hashes(kept_out)) == 80


def test_the_split_is_the_same_on_another_install(settings):
    here = start([make_dataset("A", 16)])
    settings.PSEUDONYM_KEY = "another install's"
    there = start([make_dataset("B", 16)], name="Other")
    assert hashes(here.test_patients.all()) == hashes(there.test_patients.all())


def test_a_trained_model_is_measured_on_others_and_refuses_its_own_patients():
    model = trained([make_dataset(patients=16)])
    assert (model.test_performance["cases"], model.test_performance["malignant"]) == (8, 2)
    assert not Blob.objects.filter(key__startswith="checkpoints").exists()

    breasts = Breast.objects.filter(exam__dataset=make_dataset("Copy", 16, prefix="renamed"))
    seen = breasts.filter(images__pixel_hash__in=hashes(model.training_patients.all()))
    with pytest.raises(InputError, match="was trained on"):
        finish(request_predictions(model, [seen[0].images.all()]))
    unseen = breasts.exclude(pk__in=seen)[0]
    for _ in range(2):
        finish(request_predictions(model, [unseen.images.all()]))
    original = model.predictions.filter(breast__images__pixel_hash=unseen.images.first().pixel_hash)
    assert len(original) == 2
    assert original[0].score == pytest.approx(original[1].score, abs=1e-5)


def test_hopeless_training_is_refused_at_once_and_a_failure_frees_its_name():
    dataset = make_dataset(patients=10)
    with pytest.raises(InputError, match="has 4 after holding"):
        start([dataset])
    assert not Job.objects.exists()
    first = start([dataset], test_percent=0)
    with pytest.raises(InputError, match="already has that name"):
        start([dataset], test_percent=0)
    planning.cancel_training(first, actor=None)
    assert start([dataset], test_percent=0) != first


def test_predictions_asked_for_during_training_wait_through_a_cancel_and_a_resume():
    dataset = make_dataset(patients=16)
    model = start([dataset])
    inputs, _ = unseen_inputs(model, [dataset])
    job = request_predictions(model, inputs)
    assert running.run(job.pk) == []
    planning.cancel_training(model, actor=None)
    assert Job.objects.get(pk=job.pk).state == "cancelled"
    planning.resume_training(model, actor=None)
    finish(job)
    assert None not in stored_predictions(model, inputs)


def test_cross_validation_predicts_everybody_with_the_fold_that_never_saw_them():
    model = trained([make_dataset(patients=16)], folds=3)
    inputs = inputs_of(Breast.objects.all())
    predictions = stored_predictions(model, inputs)
    for images, prediction in zip(inputs, predictions, strict=True):
        assert images[0].pixel_hash not in hashes(prediction.fold.training_patients.all())
        assert prediction.fold.test_patients.filter(pk=patient_of(images)).exists()
    assert count_seen(model, Patient.objects.values_list("pk", flat=True)) == 0
    truth = [images[0].breast.malignant for images in inputs]
    expected = roc_auc_score(truth, [each.score for each in predictions])
    assert model.test_performance["auc"] == pytest.approx(expected)


def test_adding_a_dataset_trains_one_expert_and_shows_each_stage(client, tmp_path):
    first = trained([make_dataset("Plain", 16)], "First")
    jobs = Job.objects.count()
    second = trained([striped_dataset()], "Second", base=first)
    assert Job.objects.count() == jobs + 2
    for model in (first, second):
        folders.export_folder(model, tmp_path / model.name)
    for file in (tmp_path / "First/part-1").iterdir():
        assert file.read_bytes() == (tmp_path / "Second/part-1" / file.name).read_bytes()

    assert [(s["trained_on"], s["tested_on"], s["routed_home"]) for s in second.stages] == [
        (["Plain"], "Plain", 1),
        (["Plain"], "Striped", None),
        (["Plain", "Striped"], "Plain", 1),
        (["Plain", "Striped"], "Striped", 1),
    ]
    assert second.stages[0]["auc"] == pytest.approx(first.test_performance["auc"])
    assert set(first.training_patients.all()) < set(second.training_patients.all())
    client.force_login(make_user(is_superuser=True))
    assert "Plain + Striped" in client.get(reverse("model", args=[second.pk])).text
    assert "Second" in client.get(reverse("models")).text
    assert b"Validation" in client.get(reverse("losses", args=[second.pk])).content


def test_an_added_dataset_cannot_bring_test_patients_into_training():
    first = trained([make_dataset("A", 16)], "First")
    second = start([make_dataset("B", 20, prefix="renamed")], "Second", base=first, seed=2)
    assert not hashes(second.training_patients.all()) & hashes(second.test_patients.all())
    assert hashes(first.test_patients.all()) <= hashes(second.test_patients.all())


@pytest.mark.parametrize("folds", [0, 3])
def test_a_moved_model_gives_the_same_answers_and_knows_its_patients_by_pixels(folds):
    dataset, archive = make_dataset(patients=16), io.BytesIO()
    model = trained([dataset], folds=folds)
    folders.export_archive(model, archive)
    Blob.objects.all().delete()
    moved = folders.import_archive(archive, "Moved", actor=None)
    finish(moved.job)
    moved.refresh_from_db()
    inputs, seen = unseen_inputs(moved, [dataset])
    assert (seen, moved.training_patients.count()) == (0 if folds else 24, 0)
    finish(request_predictions(moved, inputs))
    ours, theirs = ([p.score for p in stored_predictions(m, inputs)] for m in (model, moved))
    assert theirs == pytest.approx(ours, abs=1e-5)
    assert (
        "Suspicious from" in ZipFile(archive).read(f"{'fold-1/' * bool(folds)}README.md").decode()
    )


def test_deleting_a_model_keeps_what_others_use_and_finally_leaves_nothing():
    dataset = make_dataset("Plain", 16)
    first, other = trained([dataset], "First"), trained([dataset], "Other", folds=3)
    second = trained([striped_dataset()], "Second", base=first)
    with pytest.raises(InputError, match="later version uses"):
        delete_model(first, first.name, actor=None)
    assert first.predictions.count() == 8
    for model in (second, other):
        delete_model(model, model.name, actor=None)
    folders.export_archive(first, io.BytesIO())
    delete_model(first, first.name, actor=None)
    assert not Blob.objects.exists()

    study = make_study(dataset)
    with pytest.raises(InputError, match="A study"):
        delete_model(study.model, study.model.name, actor=None)


def test_a_damaged_model_folder_is_refused(tmp_path):
    folders.export_folder(trained([make_dataset(patients=16)]), tmp_path)
    manifest = json.loads((tmp_path / "model.json").read_text())
    part = manifest["parts"][0]
    for change, message in [
        ({"format": 99}, "newer version"),
        ({"family": "unheard"}, "No installed package"),
        ({"parts": [part | {"files": {"../model.json": "0" * 64}}]}, "damaged"),
        ({"parts": [part | {"files": {"absent": "0" * 64}}]}, "lacks part-1/absent"),
        ({"parts": [part | {"files": {"settings.json": "0" * 64}}]}, "has changed"),
    ]:
        (tmp_path / "model.json").write_text(json.dumps(manifest | change))
        with pytest.raises(InputError, match=message):
            folders.import_folder(tmp_path, "Copy", actor=None)
    with pytest.raises(InputError, match="not a whole ZIP"):
        folders.import_archive(io.BytesIO(b"text"), "Copy", actor=None)


def test_no_held_out_patient_is_in_a_folds_bank_or_among_its_similar_images():
    model = trained([make_dataset(patients=16)], preset="multiragnet-tiny", folds=3)
    for fold in model.members():
        bank = set(load_model(fold).bank_images)
        assert set() < bank <= hashes(fold.training_patients.all())
        assert not bank & hashes(fold.test_patients.all())
        for prediction in model.predictions.filter(fold=fold):
            images = Image.objects.in_bulk(each["image"] for each in prediction.similar)
            assert len(images) == min(len(bank), 30)
            for each in prediction.similar:
                assert images[each["image"]].pixel_hash in bank
                assert images[each["image"]].breast.malignant == each["malignant"]
            cosines = [each["similarity"] for each in prediction.similar]
            assert cosines == sorted(cosines, reverse=True)


def test_a_model_that_learns_from_lesions_refuses_a_dataset_without_any():
    with pytest.raises(InputError, match="learns from marked lesions"):
        start([make_dataset(patients=16)], preset="cascade-tiny")
