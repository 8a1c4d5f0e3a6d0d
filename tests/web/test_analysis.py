import io

import pytest
from django.urls import reverse

from evaluation import mrmc
from readerstudy.web.forms import analysis as forms
from tests.evaluation.mrmc_data import as_csv, study
from tests.factories import make_user

pytestmark = pytest.mark.django_db
READS = study(cases=30).replace({"a": "<b>$x_$"}).eval("density = case // 15")
USUAL = {"fom": "auc", "alpha": 0.05, "specificity": 0.8, "method": "or", "inference": "rrrc"}
PLAN = USUAL | {"readers": 6, "cases": 150, "prevalence": 0.5, "power": 0.8, "blocks": 1}


@pytest.fixture(autouse=True)
def signed_in(client):
    client.force_login(make_user())


def upload(content=None):
    file = io.BytesIO(content or as_csv(READS))
    file.name = "reads.csv"
    return file


def test_the_page_gives_the_librarys_numbers_and_keeps_names_as_text(client):
    given = {"file": upload(), "by": "Density", "threshold": "3", "ai_reader": "2"}
    page = client.post(reverse("analyze"), USUAL | given).text
    readers = READS.query("reader < 2")
    for analysis in (
        mrmc.analyze(readers),
        mrmc.analyze(readers.query("density == 1")),
        mrmc.standalone(READS, "2")["b"],
    ):
        assert f"{analysis.differences[0].test.p:.4f}" in page
    assert f"{mrmc.agreement(readers, 3)['b'].fleiss_kappa:.4f}" in page
    assert "<b>" not in page


def test_a_download_holds_the_reads(client):
    response = client.post(reverse("analyze"), USUAL | {"file": upload(), "export": "imrmc"})
    assert len(mrmc.read_ratings(response.getvalue())) == len(READS)


@pytest.mark.parametrize(
    ("limit", "content", "message"),
    [
        (None, b"\x89PNG", "not UTF-8"),
        (None, as_csv(READS.iloc[[0, 0]]), "Rows 2 and 3"),
        ("MAX_MEGABYTES", None, "takes files up to"),
        ("MAX_CELLS", None, "takes up to"),
    ],
)
def test_a_bad_file_gets_its_reason(client, monkeypatch, limit, content, message):
    if limit:
        monkeypatch.setattr(forms, limit, 0)
    assert message in client.post(reverse("analyze"), USUAL | {"file": upload(content)}).text


def test_planning_from_van_dyke_needs_170_cases(client, data):
    pilot = upload((data / "mrmc/vandyke.csv").read_bytes())
    page = client.post(reverse("plan"), PLAN | {"pilot": pilot}).text
    assert "6 readers need 170 cases for 80% power. With 150 cases, power is 76%." in page


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"gain": 0.01}, "unreachable"),
        ({"unassisted": 80}, "must lie between"),
        ({"power": 80}, "such as 0.8"),
        ({"blocks": 7}, "Plan for 7 to"),
        ({"fom": "sensitivity", "readers": 14}, "cancers for 80% power"),
    ],
)
def test_planning_from_assumptions(client, given, message):
    assert message in client.post(reverse("plan"), PLAN | given).text
