"""Which of a model's similar images a study shows."""

import pytest

from readerstudy.ai.models import Prediction
from readerstudy.library.models import Breast, Image
from readerstudy.studies.models import Case
from tests.ai.models import trained
from tests.factories import make_dataset, make_study, plant_model

pytestmark = pytest.mark.django_db


def shown_by(study):
    return [each for case in study.cases.all() for each in case.similar]


def pixels_of(cases):
    images = Image.objects.filter(breast__exam__patient__in=cases.values("patient"))
    return set(images.values_list("pixel_hash", flat=True))


def plant_similar(dataset, images):
    model = plant_model(dataset)
    similar = [{"image": each.pk, "malignant": False, "similarity": 0.9} for each in images]
    Prediction.objects.update(similar=similar)
    return model


def test_other_folds_banks_never_show_a_main_reserve_or_practice_patient():
    dataset = make_dataset(patients=16)
    model = trained([dataset], preset="multiragnet-tiny", folds=3)
    study = make_study(dataset, model, ai_shows=["similar"], reserves=1, practice_cases=2)

    keys = [each["image"] for row in model.predictions.all() for each in row.similar]
    retrieved = set(Image.objects.filter(pk__in=keys).values_list("pixel_hash", flat=True))
    shown = {each["pixel_hash"] for each in shown_by(study)}
    for purpose in Case.Purpose:
        own = pixels_of(study.cases.filter(purpose=purpose))
        assert own & retrieved
        assert not own & shown
    assert {len(case.similar) for case in study.cases.all()} == {6}


def test_a_study_patient_is_not_shown_from_her_copy_in_another_dataset():
    dataset, copy = make_dataset(patients=4), make_dataset("Copy", patients=5, prefix="other")
    model = plant_similar(dataset, Image.objects.filter(dataset=copy))
    study = make_study(dataset, model, ai_shows=["similar"])
    shown = {each["pixel_hash"] for each in shown_by(study)}
    assert shown
    assert not shown & pixels_of(study.cases)


def test_the_library_at_launch_decides_what_may_be_shown_and_its_diagnosis():
    dataset, more = make_dataset(patients=4), make_dataset("More", patients=7, prefix="other")
    new = Image.objects.exclude(
        pixel_hash__in=Image.objects.filter(dataset=dataset).values("pixel_hash")
    )
    held, unknown, corrected = new.filter(dataset=more, view="CC", breast__side="R")
    model = plant_similar(dataset, [held, unknown, corrected])
    Image.objects.filter(pk=held.pk).update(is_held=True)
    Breast.objects.filter(pk=unknown.breast_id).update(malignant=None)
    Breast.objects.filter(pk=corrected.breast_id).update(malignant=True)
    shown = shown_by(make_study(dataset, model, ai_shows=["similar"]))
    assert {(each["image"], each["malignant"]) for each in shown} == {(corrected.pk, True)}
