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
from scipy.stats import ttest_ind

from readerstudy.accounts.tokens import create_token
from readerstudy.ai.models import AiModel
from readerstudy.demo.simulated_study import simulate_study
from readerstudy.jobs import running
from readerstudy.library.models import Image
from readerstudy.library.pixels import read_level
from readerstudy.reading.locking import lock_data
from readerstudy.studies.models import Study
from readerstudy.studies.roles import add_member
from tests.ai.models import trained
from tests.factories import (
    PASSWORD,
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
    stray = given | {"file": ContentFile(scores + "other.png,5\n", "s.csv"), "preview": True}
    preview = api("post", "models/imported", 200, form="multipart", **stray, **scale)
    assert (preview["suspicious"], len(preview["unmatched"]), AiModel.objects.count()) == (3, 1, 0)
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
    report = archive.read("report.html").decode()
    assert "a breast’s score was the mean of the views’ highest scores" in report
    assert "no output counted as having no findings" in report
    exported = pd.read_csv(archive.open("reads.csv")).query("arm == 'assisted'")
    rows = api("get", f"{study}/reads", arm="assisted", page=2, page_size=10)["results"]
    assert [row["rating"] for row in rows] == list(exported["rating"][10:])


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(client):
    user = make_user()
    client.force_login(user)
    asked = client.post("/accounts/").url
    assert ("reauthenticate" in asked, AuthToken.objects.count()) == (True, 0)
    (token,) = re.findall(r'class="link">(.*?)<', client.post(asked, {"password": PASSWORD}).text)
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


def test_a_model_is_exported_added_again_tried_and_erased():
    user = make_user(can_coordinate=True)
    model, api = trained([make_dataset(patients=16, actor=user)], actor=user), Script(user)
    report = api("get", f"models/{model.pk}/report")
    assert report["test_performance"] == model.test_performance
    archive = ContentFile(api("get", f"models/{model.pk}/export"), "model.zip")
    api("post", "models/added", 400, form="multipart", name="Moved")
    moved = api("post", "models/added", form="multipart", archive=archive, name="Moved")
    running.run(moved["job"]["id"])

    scores = []
    for key in (model.pk, moved["id"]):
        file = ContentFile(picture_file(breast_pixels(99)), "x")
        trial = api("post", f"models/{key}/trial", form="multipart", CC=file, side="L")
        running.run(trial["job"]["id"])
        (made,) = api("get", f"models/{key}/predictions", exam=trial["exam"])["results"]
        scores.append(made["score"])
    assert 0 < scores[0] == scores[1] < 1

    api("post", f"models/{moved['id']}/erase", 400, name="Another")
    api("post", f"models/{moved['id']}/erase", name="Moved")
    assert AiModel.objects.get() == model


def test_an_exam_is_found_by_its_record_number_ruled_on_and_blanked():
    api = Script(make_user(can_coordinate=True))
    sheet = ContentFile("file,patient,side,view,birads\na.png,007,L,CC,4\n", "s.csv")
    made = api("post", "imports", form="multipart", dataset="Set", labels=sheet)
    upload, dataset = f"imports/{made['id']}", f"datasets/{made['dataset']}"
    file = ContentFile(picture_file(pixels := breast_pixels(1)), "x")
    api("post", f"{upload}/files", form="multipart", name="a.png", file=file)
    api("post", f"{upload}/preview", birads={"4": False})
    running.run(api("post", f"{upload}/start")["job"]["id"])

    (exam,) = api("post", f"{dataset}/search", text="007")["exams"]
    api("patch", dataset, 400, birads_choices={"3": True})
    api("patch", dataset, birads_choices={"4": True})
    (breast,) = api("get", f"exams/{exam}")["breasts"]
    assert breast["malignant"]

    image = f"images/{breast['images'][0]['id']}"
    blanked = api("post", f"{image}/blank", box=[0, 0, 1, 0.5], reason="A name")
    pixels[:48] = 0
    assert (read_level(Image.objects.get(pk=blanked["id"]), 0) == pixels).all()


def test_a_finished_import_is_reopened_for_another_sheet():
    api = Script(make_user(can_coordinate=True))
    upload = f"imports/{api('post', 'imports', form='multipart', dataset='Set')['id']}"
    file = ContentFile(picture_file(breast_pixels(1)), "x")
    api("post", f"{upload}/files", form="multipart", name="a.png", file=file)
    job = api("post", f"{upload}/start")["job"]["id"]
    assert "still running" in api("post", f"{upload}/reopen", 400)["detail"]
    running.run(job)
    assert api("get", f"{upload}/report")["added"] == 0

    api("post", f"{upload}/reopen")
    sheet = ContentFile("file,patient,side,view,truth\na.png,7,L,CC,1\n", "s.csv")
    api("post", f"{upload}/sheets", form="multipart", labels=sheet)
    running.run(api("post", f"{upload}/start")["job"]["id"])
    report = api("get", f"{upload}/report")
    assert (report["added"], report["truths_set"]) == (1, 1)


def test_a_protocol_file_starts_a_study_whose_datasets_can_be_renamed():
    api = Script(make_user(can_coordinate=True))
    first = f"studies/{api('post', 'studies', name='A', preset='bina')['id']}"
    text = api("get", f"{first}/protocol-file").decode()
    second = f"studies/{api('post', 'studies', name='B', protocol_file=text)['id']}"
    design = api("get", f"{second}/design")
    assert design == api("get", f"{first}/design")
    names = dict.fromkeys(design["protocol"]["datasets"], "Ours")
    renamed = api("patch", f"{second}/design", rename_datasets=names)
    assert renamed["protocol"]["datasets"] == ["Ours"]


def test_a_new_invitation_ends_the_old_one_and_is_only_for_ones_own_guests(client):
    api = Script(make_user(can_coordinate=True))
    guest = api("post", "people", username="guest")
    link = api("post", f"people/{guest['id']}/invitation")["link"]
    assert [client.get(each).status_code for each in (guest["link"], link)] == [200, 302]
    for script in (api, Script(make_user(is_superuser=True))):
        script("post", f"people/{make_user().pk}/invitation", 400)


def survey_of(api, title, answers):
    made = api("post", "surveys", title=title, questionnaire_name="ueq-s")["id"]
    text = "1,2,3,4,5,6,7,8\n" + "".join(",".join(str(each) * 8) + "\n" for each in answers)
    send = partial(api, "post", f"surveys/{made}/responses", form="multipart")
    previewed = send(file=ContentFile(text, "s.csv"))["previewed"]
    send(file=ContentFile(text, "s.csv"), previewed=previewed)
    return made


def test_two_surveys_are_compared_and_the_workbook_says_the_same():
    api, answers = Script(make_user(can_coordinate=True)), ([5, 6, 7, 7], [2, 3, 5])
    ours, theirs = (survey_of(api, str(each), each) for each in answers)
    found = api("get", f"surveys/{ours}/results", against=theirs)["against"]["scales"]
    workbook = io.BytesIO(api("get", f"surveys/{ours}/export", against=theirs))
    welch = pytest.approx(ttest_ind(*answers, equal_var=False).pvalue)
    assert [each["difference"]["p"] for each in found.values()] == [welch] * len(found) != []
    assert list(pd.read_excel(workbook, "Other survey", engine="openpyxl")["p"]) == [welch] * len(
        found
    )
    assert len(pd.read_csv(io.BytesIO(api("get", f"surveys/{ours}/export", kind="csv")))) == 4
    assert api("get", f"surveys/{ours}/audit")["count"] == 2

    strangers = survey_of(Script(make_user(can_coordinate=True)), "Not ours", [4, 5])
    for part in ("results", "export"):
        api("get", f"surveys/{ours}/{part}", 400, against=strangers)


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
