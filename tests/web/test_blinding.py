"""Plant what could leak, record every byte that a reader gets, and look for it."""

import base64
import gzip
import re

import pytest
from django.apps import apps
from django.contrib.sessions.models import Session

from readerstudy.ai.models import Prediction
from readerstudy.library.models import Breast, Exam, Image, Patient
from readerstudy.reading.models import Read
from readerstudy.studies.models import Assignment, Case
from tests.factories import boss, make_dataset, make_draft, make_study, member, plant_model, read

pytestmark = pytest.mark.django_db
HEATMAP = b"HOTSPOTS"
AI_OUTPUT = [b"0.87654", base64.b64encode(HEATMAP)]


@pytest.fixture
def study():
    dataset = make_dataset("SECRETSET", 4, prefix="SECRETPATIENT")
    Image.objects.update(manufacturer="SECRETVENDOR")
    model = plant_model(dataset, "SECRETMODEL", 0.87654, HEATMAP)
    return make_study(dataset, model, design="separate", order="fixed")


def record_until_open(client, study):
    """Every response up to the opening of the current case, the next one's prefetch included."""
    responses = [client.get(path) for path in ("/", f"/studies/{study.pk}/read/")]
    responses.append(client.get(f"/api/studies/{study.pk}/worklist/"))
    upcoming = responses[-1].json()["upcoming"]
    responses += [
        client.get(url) for each in upcoming for image in each["images"] for url in image["levels"]
    ]
    assert {response.status_code for response in responses} == {200}
    return upcoming[0]["url"], responses


def record_read(client, study):
    url, responses = record_until_open(client, study)
    for action, body in (
        ("open", {}),
        ("clock", {"event": "heartbeat"}),
        ("answer", {"answer": {"birads": "1"}, "key": "k"}),
    ):
        responses.append(client.post(f"{url}{action}/", body, "application/json"))
        assert responses[-1].status_code == 200
    return responses


def as_bytes(responses):
    everything = b"".join(
        each.serialize_headers()
        + (gzip.decompress(each.content) if "Content-Encoding" in each else each.content)
        for each in responses
    )
    # Django masks the CSRF token afresh in every page, and dates those that are not to be kept.
    return re.sub(rb'(csrf[^>]*=")\w{64}|Expires: .*? GMT|expires=.*? GMT', rb"\1", everything)


def test_nothing_planted_reaches_a_reader_of_an_unassisted_case(client, study):
    client.force_login(member(study).user)
    identifiers = [
        *Image.objects.values_list("pixel_hash", flat=True),
        *(image.folder.hex for image in Image.objects.all()),
        *Exam.objects.values_list("pseudonym", flat=True),
        *Patient.objects.values_list("pseudonym", flat=True),
    ]
    truth = [b"secret", b"malignant", b"truth", b"stratum", b"density", b"assisted"]
    truth += [each[:10].encode() for each in identifiers]

    # The second unassisted case is read while the first assisted one is prefetched.
    received = as_bytes(record_read(client, study) + record_read(client, study))
    assert [each.assignment.arm for each in Read.objects.all()] == ["unassisted"] * 2
    assert [secret for secret in truth if secret in received.lower()] == []
    assert [secret for secret in AI_OUTPUT if secret in received] == []

    assisted = as_bytes(record_read(client, study))
    assert [secret for secret in AI_OUTPUT if secret in assisted] == AI_OUTPUT
    assert [secret for secret in truth if secret in assisted.lower()] == []


def change_every_secret():
    Prediction.objects.update(score=None, positive=None, heatmaps={}, failure="Failed.")
    Breast.objects.update(malignant=True, birads="6", density="D")
    for case in Case.objects.all():
        truth = {"sides": dict.fromkeys("RL", not case.malignant), "lesions": []}
        Case.objects.filter(pk=case.pk).update(drawn_truth=truth, stratum=1 - case.stratum)


def test_an_unassisted_read_is_the_same_bytes_whatever_the_truth_and_the_ai(client, study):
    client.force_login(member(study).user)
    read(member(study).assignments.first())
    before = as_bytes(record_read(client, study))
    latest = Read.objects.latest("pk")
    latest.answers.all().delete()
    latest.delete()
    latest.assignment.set_status(Assignment.Status.WAITING)
    change_every_secret()
    assert as_bytes(record_read(client, study)) == before


def test_until_it_is_open_a_case_does_not_even_show_its_arm(client, study):
    client.force_login(member(study).user)
    before = as_bytes(record_until_open(client, study)[1])
    Assignment.objects.update(arm="assisted")
    change_every_secret()
    assert as_bytes(record_until_open(client, study)[1]) == before


def test_pixels_are_served_for_the_current_and_next_case_only(client, study):
    reader = member(study)
    client.force_login(reader.user)
    read(reader.assignments.first())
    statuses = [
        client.get(f"/api/assignments/{each.pk}/images/0/0/").status_code
        for each in reader.assignments.all()
    ]
    assert statuses == [404, 200, 200, 404]


def test_a_late_replay_does_not_open_a_later_case(client, study):
    reader = member(study)
    client.force_login(reader.user)
    first, second = reader.assignments.all()[:2]
    read(first), read(second)
    body = {"answer": {"birads": "1"}, "key": "key", "open_next": f"/api/assignments/{second.pk}/"}
    assert (
        client.post(f"/api/assignments/{first.pk}/answer/", body, "application/json").json()[
            "opened"
        ]
        is None
    )
    assert Read.objects.count() == 2


def open_first(client, study):
    client.force_login(member(study).user)
    url = client.get(f"/api/studies/{study.pk}/worklist/").json()["upcoming"][0]["url"]
    return url, client.post(f"{url}open/")


def send(client, url, **more):
    body = {"answer": {"birads": "1"}, "key": "k", **more}
    return client.post(f"{url}answer/", body, "application/json")


def test_a_sequential_read_gives_the_ai_only_once_the_unaided_answer_is_stored(client):
    dataset = make_dataset(patients=4)
    study = make_study(dataset, plant_model(dataset, "M", 0.87654, HEATMAP), design="sequential")
    url, opened = open_first(client, study)
    aided = f"/api/assignments/{member(study).assignments.get(position=2).pk}/"
    refused = [client.post(f"{aided}open/"), send(client, url, answer={}, open_next=aided)]
    assert [each.status_code for each in refused] == [409, 400]
    before = as_bytes([opened, *refused, *record_until_open(client, study)[1]])
    assert [secret for secret in AI_OUTPUT if secret in before] == []
    assert AI_OUTPUT[0] in send(client, url, open_next=aided).content


def test_the_assisted_arm_gets_only_what_the_protocol_shows(client):
    dataset = make_dataset(patients=4)
    model = plant_model(dataset, "M", 0.87654, HEATMAP)
    mark = {"view": "CC", "box": [0, 0, 1, 1], "contour": [], "kind": "mass", "score": 0.87654}
    Prediction.objects.update(marks=[mark])
    Exam.objects.update(age=57)
    study = make_study(dataset, model, ai_shows=["marks"])
    Assignment.objects.filter(session=2).delete()
    Assignment.objects.update(arm="assisted")
    opened = open_first(client, study)[1]
    assert [secret for secret in (*AI_OUTPUT, b"57", b"true") if secret in opened.content] == []
    assert opened.json()["ai"]["breasts"][0]["marks"] == [mark | {"score": None}]


def test_similar_cases_are_never_the_studys_patients_and_need_an_open_case(client):
    dataset = make_dataset(patients=10)
    model = plant_model(dataset)
    everything = [
        {"image": each.pk, "malignant": True, "similarity": 0.9} for each in Image.objects.all()
    ]
    Prediction.objects.update(similar=everything)
    study = make_study(dataset, model, design="sequential", ai_shows=["similar"], reserves=1)
    shown = {each["image"] for case in study.cases.all() for each in case.similar}
    patients = Image.objects.filter(pk__in=shown).values("breast__exam__patient")
    assert (bool(shown), study.cases.filter(patient__in=patients).count()) == (True, 0)

    url, _ = open_first(client, study)
    aided = f"/api/assignments/{member(study).assignments.get(position=2).pk}/"
    statuses = [client.get(f"{each}similar/0/").status_code for each in (url, aided)]
    assert len(send(client, url, open_next=aided).json()["opened"]["ai"]["similar"]) == 6
    statuses.append(client.get(f"{aided}similar/0/").status_code)
    send(client, aided)
    assert [*statuses, client.get(f"{aided}similar/0/").status_code] == [404, 404, 200, 404]


def test_only_a_practice_case_tells_its_truth_and_only_once_answered(client):
    study = make_study(practice_cases=1)
    url, opened = open_first(client, study)
    assert b"sides" not in opened.content
    assert send(client, url).json()["feedback"] == study.cases.get(purpose="practice").truth
    assert send(client, open_first(client, study)[0]).json()["feedback"] is None


def test_a_preview_and_a_rehearsal_leave_no_trace(client):
    study = make_draft(design="sequential", practice_cases=1, asks=["marks", "probability"])
    client.force_login(boss(study))
    tables = [model for model in apps.get_models() if model is not Session]
    before = [list(model.objects.values()) for model in tables]
    worklist, seen = client.get(f"/api/studies/{study.pk}/preview/").json(), []
    while worklist["upcoming"]:
        url = worklist["upcoming"][0]["url"]
        seen.append(bool(client.post(f"{url}open/").json()["ai"]))
        worklist = send(client, url, answer={"birads": "1", "probability": 0}).json()["worklist"]
    assert (seen, worklist["done"]) == ([False, True] * 5, 4)
    page = client.get(f"/studies/{study.pk}/rehearsal/").text
    assert all(words in page for words in ("Simulated readers", "16 reads analysed"))
    assert [list(model.objects.values()) for model in tables] == before
