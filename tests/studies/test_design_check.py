"""Studies that could not work, or would mislead, are stopped before launch."""

import pytest

from evaluation.errors import InputError
from readerstudy.ai.models import Prediction
from readerstudy.library.models import Breast, Image, Lesion
from readerstudy.reading.locking import verify
from readerstudy.studies.case_list import draw_case_list
from readerstudy.studies.design_check import blockers, cautions
from readerstudy.studies.drafting import create_study
from readerstudy.studies.roles import add_member
from tests.factories import boss, make_dataset, make_draft, make_study, member

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("protocol", "predictions", "reason"),
    [
        ({"ai_shows": ["marks", "similar"]}, {}, "gives nothing of what"),
        ({}, {"score": None, "failure": "Blank."}, "failed on every case"),
        ({"unit": "breast"}, {"is_of_exam": True}, "scores whole exams"),
        ({"strata": [{"where": {"truth": "not malignant"}, "count": 2}]}, {}, "no cancers"),
        ({"asks": ["marks"], "hit_margin_mm": 5}, {}, "no pixel size"),
    ],
)
def test_one_plain_reason_blocks_the_launch(protocol, predictions, reason):
    dataset = make_dataset(patients=4)
    for image in Image.objects.filter(breast__malignant=True):
        Lesion.objects.create(image=image, box=[0.2, 0.2, 0.5, 0.5])
    study = make_draft(dataset, **protocol)
    Prediction.objects.update(**predictions)
    (found,) = blockers(study)
    assert reason in found


def test_a_density_corrected_after_the_draw_needs_a_new_draw():
    study = make_draft()
    Breast.objects.update(density="D")
    assert blockers(study) == [
        "The library has changed 4 of the cases since the draw. Draw them again."
    ]


def test_a_sheet_gives_exams_their_sites_and_a_misspelt_site_is_pointed_out():
    dataset = make_dataset(patients=4)
    for exam in dataset.exams.all()[:2]:
        exam.attributes = {"Site": "St Mary’s"}
        exam.save()
    dataset.site = "North"
    dataset.save()
    study = make_draft(dataset, sites=["north", "St. Mary’s"], bar_own_site=True)
    sites = sorted(case.attributes["site"] for case in study.cases.all())
    assert sites == ["North"] * 2 + ["St Mary’s"] * 2
    assert any(text.endswith("check the spelling: St. Mary’s.") for text in cautions(study))


def test_a_tag_or_spacing_changed_in_the_library_does_not_reach_readers(client):
    study = make_study()
    client.force_login(member(study).user)
    before = client.get(f"/api/studies/{study.pk}/worklist/").json()
    Image.objects.update(tags=["biopsy"], spacing_mm=0.1)
    assert client.get(f"/api/studies/{study.pk}/worklist/").json() == before
    assert verify(study) == {"launch": True}


def test_a_draft_cannot_draw_the_cases_that_one_of_its_coordinators_is_reading():
    study = make_study()
    copy = create_study("Copy", boss(study), **study.protocol_json)
    add_member(copy, member(study).user, "coordinator", boss(study))
    with pytest.raises(InputError, match="cases that they are reading"):
        draw_case_list(copy, boss(study))
    assert not copy.cases.exists()
