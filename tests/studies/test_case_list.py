from collections import Counter
from datetime import date

import pytest
from django.utils import timezone

from evaluation.errors import InputError
from readerstudy.library.models import Exam, Image
from readerstudy.studies.case_list import draw_case_list
from readerstudy.studies.drafting import create_study, rename_datasets
from readerstudy.studies.forecast import forecast
from readerstudy.studies.planning import balance_table
from readerstudy.studies.protocol.files import preset_settings
from tests.factories import boss, make_dataset, make_draft, make_user

pytestmark = pytest.mark.django_db


def test_proportions_reserves_and_practice_on_any_attribute():
    dataset = make_dataset(patients=16)
    for at, exam in enumerate(dataset.exams.order_by("pk")):
        Exam.objects.filter(pk=exam.pk).update(attributes={"arm": "ABAC"[at % 4]})
    strata = [{"where": {"arm": "a"}, "percent": 70}, {"where": {"arm": "B"}, "percent": 30}]
    study = make_draft(dataset, strata=strata, total=7, reserves=1, practice_cases=2)
    drawn = Counter((case.attributes["arm"], case.purpose) for case in study.cases.all())
    assert (drawn["A", "main"], drawn["B", "main"], drawn.total()) == (5, 2, 11)
    assert [count for _, count in study.screening] == [16, 0, 0, 0, 4, 1]
    columns, rows = balance_table(study)
    assert (columns, sorted(dict(rows)["All"])) == (["Half A", "Half B"], [3, 4])
    with pytest.raises(InputError, match="“arm B” is 1 short of 5"):
        draw_case_list(study, boss(study), reserves=2)
    assert study.cases.count() == 11


def test_the_prior_is_the_latest_earlier_exam_and_never_a_later_one():
    dataset = make_dataset(patients=5)
    exams = list(dataset.exams.order_by("pk"))
    for exam, year in zip(exams, (2015, 2018, 2020, 2021, None), strict=True):
        changes = {"date": year and date(year, 1, 1), "attributes": {"year": str(year)}}
        Exam.objects.filter(pk=exam.pk).update(patient=exams[0].patient, **changes)
    views = make_draft(dataset, strata=[{"where": {"year": 2020}, "count": 1}]).cases.get().views
    shown = Counter(views.values_list("image__breast__exam", "days_earlier"))
    assert shown == {(exams[2].pk, 0): 4, (exams[1].pk, 730): 4}


@pytest.mark.parametrize(("extra", "images"), [([], 4), (["spot"], 5)])
def test_a_telling_image_is_shown_only_if_the_protocol_says(extra, images):
    dataset = make_dataset(patients=1)
    spot = Image.objects.first()
    spot.pk, spot.pixel_hash, spot.tags = None, "another", ["spot"]
    spot.save()
    study = make_draft(dataset, strata=[{"count": 1}], extra_images=extra)
    assert study.cases.get().views.count() == images


def test_the_forecast_counts_hours_and_waits_out_the_washout(clock):
    pace = {"seconds_per_case": 900, "hours_per_week": 2, "washout_days": 28}
    study = make_draft(per_class=4, readers=4, **pace)
    small = forecast(study)
    assert (small.reads, small.hours_each, small.hours) == (64, 4, 16)
    assert (small.earliest_finish - timezone.localdate()).days == 14 + 28
    large = forecast(
        make_draft(
            study.model.datasets.get(),
            study.model,
            per_class=4,
            readers=4,
            expected_auc=0.6,
            expected_gain=0.3,
        )
    )
    assert small.power < 0.15 < large.power


def test_a_preset_can_draw_all_its_datasets_from_one(client):
    actor = make_user(can_coordinate=True)
    study = create_study("BINA", actor, **preset_settings("bina"))
    rename_datasets(study, dict.fromkeys(study.protocol.datasets, "Ours"), actor)
    assert (study.protocol.datasets, study.protocol.counts) == (("Ours",), [8, 8, 8, 8, 4, 4])
    client.force_login(actor)
    assert "Ours, BI-RADS group 1: 8" in client.get(f"/studies/{study.pk}/protocol/").text
