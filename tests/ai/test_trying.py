import sys
from importlib.metadata import EntryPoint

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from inference import families
from readerstudy.ai.models import AiModel, Prediction
from readerstudy.jobs.models import Job
from tests.ai.models import finish
from tests.factories import breast_pixels, dicom_file, make_user, picture_file
from tests.inference.test_contract import documented_plug_in

pytestmark = pytest.mark.django_db


@pytest.fixture
def model(client, tmp_path, monkeypatch):
    """The manual's example package, installed and added."""
    (tmp_path / "brightness").mkdir()
    for name, code in zip(("__init__", "model"), documented_plug_in(), strict=True):
        (tmp_path / f"brightness/{name}.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    entry = EntryPoint("brightness", "brightness:FAMILY", families.ENTRY_POINT)
    monkeypatch.setattr(families, "entry_points", lambda group: [entry])
    families.families.cache_clear()
    client.force_login(make_user(can_coordinate=True))
    client.post(reverse("add-model"), {"family": "brightness"})
    finish(AiModel.objects.get().job)
    yield AiModel.objects.get()
    families.families.cache_clear()
    for name in ("brightness", "brightness.model"):
        sys.modules.pop(name, None)


def send(client, model, side="", **files):
    uploads = {view: SimpleUploadedFile("Jane Doe", data) for view, data in files.items()}
    return client.post(reverse("try-model"), {"model": model.pk, "side": side, **uploads})


def dicom(view, side="L", patient="P1"):
    return dicom_file(breast_pixels(len(view), side, highest=3000), patient, side, view)


def test_a_pair_goes_from_upload_to_the_viewer_and_is_predicted_once(client, model):
    assert not model.is_verified
    for _ in range(2):
        waiting = send(client, model, CC=dicom("CC"), MLO=dicom("MLO")).url
        assert "<progress" in client.get(waiting).text
        finish(Job.objects.last())
        exam = Prediction.objects.get().breast.exam_id
        assert client.get(waiting).url == f"{reverse('exam', args=[exam])}?model={model.pk}"
    assert {mark["view"] for mark in Prediction.objects.get().marks} == {"CC", "MLO"}


def test_files_that_are_no_pair_are_refused_with_the_reason(client, model):
    picture = picture_file(breast_pixels(1))
    for files, message in [
        ({}, "at least one file"),
        ({"CC": b"text"}, "The CC file: It is not a DICOM"),
        ({"CC": dicom("MLO")}, "says that it is MLO"),
        ({"CC": dicom("CC"), "MLO": dicom("MLO", "R")}, "sides disagree"),
        ({"CC": dicom("CC"), "MLO": dicom("MLO", patient="P2")}, "different patients"),
        ({"CC": picture}, "Say which side"),
        ({"CC": picture, "MLO": picture}, "the same image"),
    ]:
        assert message in send(client, model, **files).text
    assert send(client, model, "L", CC=picture).status_code == 302
