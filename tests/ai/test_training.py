import json

import pytest
from django.core.files.storage import default_storage

from evaluation.errors import InputError
from inference.vitgemc.config import PRESETS
from readerstudy.ai.catalogue import request_predictions, start_training
from readerstudy.jobs import running
from readerstudy.jobs.models import Job
from readerstudy.library.models import Breast, Image
from tests.factories import make_dataset

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def quick_preset(monkeypatch):
    monkeypatch.setitem(
        PRESETS, "tiny", PRESETS["tiny"].model_copy(update={"view_rows": 64, "epochs": 1})
    )


def start(datasets, name="Model", **options):
    return start_training(
        name, datasets, "tiny", **{"test_percent": 25, "seed": 1, "actor": None} | options
    )


def hashes(patients):
    return set(
        Image.objects.filter(breast__exam__patient__in=patients).values_list(
            "pixel_hash", flat=True
        )
    )


def finish(job):
    running.run(job.pk)
    job.refresh_from_db()
    return job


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
    model = start([make_dataset(patients=16)])
    assert finish(model.job).state == "done"
    model.refresh_from_db()
    assert (model.test_performance["cases"], model.test_performance["malignant"]) == (8, 2)
    with default_storage.open(f"{model.folder}/card.json") as card:
        assert set(json.load(card)["training_pixel_hashes"]) == hashes(
            model.training_patients.all()
        )

    copy = make_dataset("Copy", 16, prefix="renamed")
    breasts = Breast.objects.filter(exam__dataset=copy)
    seen = breasts.filter(images__pixel_hash__in=hashes(model.training_patients.all()))
    assert "was trained on" in finish(request_predictions(model, [seen[0].images.all()])).message

    unseen = breasts.exclude(pk__in=seen)[0]
    for _ in range(2):
        assert finish(request_predictions(model, [unseen.images.all()])).state == "done"
    original = model.predictions.filter(
        breast__images__pixel_hash=unseen.images.first().pixel_hash
    ).first()
    assert unseen.predictions.get().score == pytest.approx(original.score, abs=1e-6)
    assert original.breast != unseen


def test_hopeless_training_is_refused_at_once_and_a_failure_frees_its_name():
    dataset = make_dataset(patients=10)
    with pytest.raises(InputError, match="has 4 after holding"):
        start([dataset])
    first = start([dataset], test_percent=0)
    with pytest.raises(InputError, match="already has that name"):
        start([dataset], test_percent=0)
    Job.objects.update(state="failed")
    assert start([dataset], test_percent=0) != first
