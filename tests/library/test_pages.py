import re

import pytest
from django.core.files.base import ContentFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from readerstudy.jobs import running
from readerstudy.library import staging
from readerstudy.library.models import Breast, Dataset, Exam, Upload
from tests.factories import import_files, make_dataset, make_user
from tests.library.samples import scan, truths, write

pytestmark = pytest.mark.django_db


@pytest.fixture
def user(client):
    user = make_user(can_coordinate=True)
    client.force_login(user)
    return user


def listed(response):
    return sorted({int(pk) for pk in re.findall(r"/library/exams/(\d+)/", response.text)})


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("truth=malignant", [1]),
        ("truth=unknown", [2]),
        ("birads=1&density=B", [0, 1]),
        ("birads=none", [2]),
        ("truth=malignant&birads=1", []),
        ("vendor=GE", [2]),
        ("images=held", [2]),
        ("images=incomplete", [2]),
        ("images=tagged", []),
    ],
)
def test_filters(client, user, query, expected):
    dataset = make_dataset(patients=2, actor=user)
    import_files({"x": scan(0, Manufacturer="GE", BurnedInAnnotation="YES")})
    exams = list(Exam.objects.order_by("pk"))
    for page in ("dataset", "contact-sheet"):
        response = client.get(f"{reverse(page, args=[dataset.pk])}?{query}")
        assert listed(response) == [exams[at].pk for at in expected]


def test_search_finds_a_record_number_without_putting_it_in_an_address(client, user):
    dataset = make_dataset(patients=2, actor=user, prefix="MRN")
    exam = Exam.objects.order_by("pk").last()
    for text in ("mrn1", "MRN1-L-CC.png", str(exam), str(exam.patient)):
        found = client.post(
            reverse("dataset-search", args=[dataset.pk]), {"text": text}, follow=True
        )
        assert listed(found) == [exam.pk]
        assert found.redirect_chain[0][0].endswith(f"/?exams={exam.pk}")


@pytest.mark.parametrize("page", ["library", "dataset", "contact-sheet"])
def test_lists_make_a_constant_number_of_queries(client, user, page):
    counts = []
    for patients in (1, 3):
        dataset = make_dataset(f"Set {patients}", patients, actor=user)
        with CaptureQueriesContext(connection) as queries:
            client.get(reverse(page, args=[] if page == "library" else [dataset.pk]))
        counts.append(len(queries))
    assert counts[0] == counts[1]


def begin(client, **fields):
    reply = client.post(reverse("rest-imports-list"), {"dataset": "Set", **fields}).json()
    return reply.get("addresses", reply)


def test_a_sheet_with_a_problem_does_not_start_and_can_be_replaced(client, user):
    addresses = begin(client, labels=ContentFile(b"file,birads\nx,9\n", "a.csv"))
    client.post(addresses["files"], {"name": "x", "file": ContentFile(scan(0), "x")})
    assert "Row 2, column “birads”" in client.post(addresses["page"], {"start": ""}).text
    assert Upload.objects.get().job is None
    client.post(f"{addresses['page']}sheets/", {"labels": ContentFile(b"file,birads\nx,4\n", "b")})
    client.post(addresses["page"], {"birads_cut": "4B", "birads_4": "malignant", "start": ""})
    running.run(Upload.objects.get().job_id)
    assert truths() == [True]


def test_two_columns_in_one_role_can_be_mended(client, user):
    page = begin(client, labels=ContentFile(b"patient,Nr,side\n1,2,L\n", "a.csv"))["page"]
    response = client.post(page, {"column_0": "patient", "column_1": "patient", "column_2": "side"})
    assert "cannot both be the patient" in response.text
    assert "column_1" in response.text
    assert (
        "cannot both" not in client.post(page, {"column_0": "ignore", "column_1": "patient"}).text
    )


def test_a_server_folder_and_a_file_too_large_to_upload(
    client, user, settings, tmp_path, monkeypatch
):
    settings.IMPORT_ROOT = str(write(tmp_path, {"export/x": scan(0)}))
    assert "holds no" in begin(client, server_folder="..")["detail"]
    monkeypatch.setattr(staging, "MAX_FILE_BYTES", 10)
    addresses = begin(client, server_folder="export")
    client.post(addresses["files"], {"name": "big", "file": ContentFile(scan(1), "big")})
    client.post(addresses["start"])
    running.run(Upload.objects.get().job_id)
    assert "above the upload limit" in client.get(addresses["page"]).text
    client.post(f"{addresses['page']}dismiss/")
    assert (Breast.objects.count(), (tmp_path / "export/x").read_bytes()) == (1, scan(0))


def test_an_import_that_was_given_up_leaves_no_dataset(client, user):
    client.post(f"{begin(client)['page']}dismiss/")
    assert not Dataset.objects.exists()


def test_the_settings_page_changes_the_rule_and_the_site(client, user):
    dataset, _ = import_files({"x": scan(0)}, "file,birads\nx,3\n", actor=user)
    page = reverse("dataset-settings", args=[dataset.pk])
    rule = {"rule-birads_cut": "3", "rule-birads_4": "unknown", "rule-birads_0": "unknown"}
    client.post(page, {"rule": "", **rule})
    client.post(page, {"site": "", "site-site": "North"})
    assert "Type the dataset’s name" in client.post(page, {"delete": "", "name": "Other"}).text
    assert truths("exam__dataset__site") == [(True, "North")]
