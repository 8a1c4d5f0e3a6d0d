"""The REST API, as a script with a token uses it."""

import io
import json
import re
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
import tomli_w
from django.core.files.base import ContentFile
from knox.models import AuthToken
from rest_framework.test import APIClient

from readerstudy.accounts.tokens import create_token
from readerstudy.ai.models import AiModel
from readerstudy.demo.simulated_study import simulate_study
from readerstudy.jobs import running
from readerstudy.reading.locking import lock_data
from readerstudy.studies.models import Study
from readerstudy.studies.roles import add_member
from tests.factories import (
    boss,
    breast_pixels,
    make_dataset,
    make_draft,
    make_study,
    make_user,
    member,
    picture_file,
    plant_model,
)

pytestmark = pytest.mark.django_db


class Script:
    def __init__(self, user):
        self.client = APIClient(headers={"Authorization": f"Token {create_token(user)}"})

    def __call__(self, method, path, status=None, form="json", **body):
        sending = {"format": form} if method != "get" else {}
        response = getattr(self.client, method)(f"/api/v1/{path}/", body, **sending)
        assert response.status_code == status or (not status and response.status_code < 300), (
            response.content
        )
        return b"".join(response) if response.streaming else response.content and response.json()


def test_a_whole_study_through_the_api():
    api = Script(make_user(can_coordinate=True))
    names = [(patient, view) for patient in range(8) for view in ("CC", "MLO")]
    sheet = "file,patient,side,view,truth\n"
    sheet += "".join(f"{p}{view}.png,p{p},L,{view},{p % 2}\n" for p, view in names)
    made = api("post", "imports", form="multipart", dataset="Set", labels=ContentFile(sheet, "s"))
    upload = f"imports/{made['id']}"
    for patient, view in names:
        file = ContentFile(picture_file(breast_pixels([patient, len(view)])), "x")
        api("post", f"{upload}/files", form="multipart", name=f"{patient}{view}.png", file=file)
    assert api("post", f"{upload}/preview")["truths"] == {"malignant": 8, "other": 8, "unknown": 0}
    running.run(job := api("post", f"{upload}/start")["job"]["id"])
    assert (api("get", f"jobs/{job}")["state"], api("get", f"{upload}/report")["added"]) == (
        "done",
        16,
    )
    assert api("get", "exams", malignant=True, page_size=3)["count"] == 4

    scores = "file,score\n" + "".join(f"{p}{view}.png,{10 * p}\n" for p, view in names)
    scale = {"lowest": 0, "highest": 100, "threshold": 50, "absent": "clear"}
    given = {"name": "Vendor", "dataset": made["dataset"], "file": ContentFile(scores, "s.csv")}
    model = api("post", "models/imported", form="multipart", **given, **scale)["id"]
    api("delete", upload)
    assert [each["score"] for each in api("get", f"models/{model}/predictions")["results"]] == [
        *range(0, 80, 10)
    ]

    protocol = {"datasets": ["Set"], "unit": "breast", "strata": [{"count": 8}]}
    study = f"studies/{api('post', 'studies', name='API', protocol=protocol)['id']}"
    assert "not one of" in api("patch", f"{study}/design", 400, protocol={"design": "x"})["detail"]
    api("patch", f"{study}/design", protocol={"design": "sequential"}, model=model)
    api("post", f"{study}/draw")
    assert api("get", f"{study}/check")["blockers"] == ["Add readers."]
    for name in ("one", "two", "three"):
        invited = api("post", "people", username=name)
        reader = api("post", f"{study}/members", user=invited["id"], role="reader")
    assert api("post", f"{study}/launch")["state"] == "open"
    simulate_study(Study.objects.get())
    assert "until its data are locked" in api("get", f"{study}/results", 400)["detail"]
    withdrawal = {"kind": "withdrawal", "reader": reader["id"], "reason": "Left"}
    api("post", f"{study}/deviations", **withdrawal)
    api("post", f"{study}/lock")

    results, archive = (
        api("get", f"{study}/results"),
        zipfile.ZipFile(io.BytesIO(api("get", f"{study}/export"))),
    )
    assert results == json.loads(archive.read("results.json"))
    assert (results["counts"]["reads"], results["counts"]["excluded"]) == (32, 16)
    exported = pd.read_csv(archive.open("reads.csv")).query("arm == 'assisted'")
    rows = api("get", f"{study}/reads", arm="assisted", page=2, page_size=10)["results"]
    assert [row["rating"] for row in rows] == list(exported["rating"][10:])


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(client):
    user = make_user()
    client.force_login(user)
    (token,) = re.findall(r'class="link">(.*?)<', client.post("/accounts/").text)
    stored, script = AuthToken.objects.get(), APIClient(headers={"Authorization": f"Token {token}"})
    assert token not in client.get("/accounts/").text + stored.digest
    assert script.get("/api/v1/studies/").status_code == 200
    client.post("/accounts/", {"revoke": stored.token_key})
    assert script.get("/api/v1/studies/").status_code == 403


def test_readers_and_researchers_get_nothing_before_the_lock():
    study = make_study()
    reader = member(study).user
    add_member(study, reader, "researcher", boss(study))
    api = Script(reader)
    for listing in ("datasets", "exams", "images", "imports"):
        assert api("get", listing)["count"] == 0
    assert "strata" not in str(api("get", "studies"))
    unblinding = {"kind": "unblinding", "reason": "A safety review"}
    coordinator = Script(boss(study))
    coordinator("post", f"studies/{study.pk}/deviations", **unblinding)
    assert (
        coordinator("get", f"studies/{study.pk}/results")["deviations"][0]["kind"] == "unblinding"
    )
    for part in ("results", "reads", "export"):
        api("get", f"studies/{study.pk}/{part}", 400)


def test_training_and_a_benchmark_are_queued_as_jobs():
    user = make_user(can_coordinate=True)
    dataset, api = make_dataset(patients=12, actor=user), Script(user)
    started = api(
        "post", "models", name="Tiny", datasets=[dataset.pk], preset="tiny", test_percent=0
    )
    assert AiModel.objects.get().training_patients.count() == 12
    assert api("post", f"models/{started['id']}/cancel")["job"]["state"] == "cancelled"
    benchmark = api("post", "benchmarks", models=[plant_model(dataset).pk])
    assert benchmark["job"]["id"] in [each["id"] for each in api("get", "jobs")["results"]]


def test_a_survey_takes_links_and_a_file_and_gives_its_scales():
    api = Script(make_user(can_coordinate=True))
    survey = f"surveys/{api('post', 'surveys', title='T', questionnaire_name='ueq-s')['id']}"
    assert len(api("post", f"{survey}/respondents", links=2)["links"]) == 2
    text = "1,2,3,4,5,6,7,8\n5,5,5,5,7,7,7,7\n6,6,6,6,7,7,7,7\n"
    send = partial(api, "post", f"{survey}/responses", form="multipart")
    preview = send(file=ContentFile(text, "s.csv"))
    assert (preview["stored"], preview["mapping"][0]["at_1"]) == (False, "obstructive")
    assert send(file=ContentFile(text, "s.csv"), previewed=preview["previewed"])["stored"]
    scales = api("get", f"{survey}/results")["scales"]
    assert [each["mean"] for each in scales.values()][:2] == [1.5, 3]


@pytest.mark.django_db(transaction=True)
def test_schemathesis_finds_no_server_error(live_server, tmp_path):
    study = make_study()
    user, dataset = boss(study), study.model.datasets.get()
    draft = make_draft(dataset, study.model)
    add_member(draft, user, "coordinator", user)
    simulate_study(study)
    lock_data(study, user)
    keys = {
        "study_id": draft.pk,
        "dataset_id": dataset.pk,
        "model_id": study.model_id,
        "survey_id": study.scheduled_surveys.get().survey_id,
    }
    once_locked = {
        "include-path-regex": "/studies/.*/(reads|progress|reading-log|flags|audit)/",
        "parameters": {"path.study_id": study.pk},
    }
    parameters = {f"path.{name}": key for name, key in keys.items()}
    settings = tomli_w.dumps({"parameters": parameters, "operations": [once_locked]})
    (tmp_path / "schemathesis.toml").write_text(settings)
    finished = subprocess.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "run"),
            f"{live_server.url}/api/v1/schema.json",
            *("--header", f"Authorization: Token {create_token(user)}"),
            *("--checks", "not_a_server_error", "--phases", "fuzzing"),
            *("--max-examples", "8", "--seed", "1", "--generation-database", "none"),
            *("--suppress-health-check", "all"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stdout[-5000:]
    assert int(re.search(r"Tested: (\d+)", finished.stdout)[1]) > 50
