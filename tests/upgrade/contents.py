"""What the stored install holds: drawn images, a made-up model and made-up answers."""

import io

from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.apps import apps
from django.test import Client

from benchmarks.harness.client import PASSWORD
from readerstudy.accounts.models import User
from readerstudy.accounts.tokens import create_token
from readerstudy.ai.blobs import store_file
from readerstudy.ai.folders import publish
from readerstudy.ai.models import Benchmark, Part
from readerstudy.jobs.models import Job
from readerstudy.library.models import Dataset, Lesion
from readerstudy.reading import reads
from readerstudy.reading.deviations import correct_truth
from readerstudy.reading.enrolment import record_display_check
from readerstudy.reading.locking import lock_data
from readerstudy.studies.models import Study
from readerstudy.studies.roles import readers
from readerstudy.surveys.responding import respond, ticket_of
from tests.factories import (
    boss,
    make_dataset,
    make_draft,
    make_study,
    make_user,
    member,
    plant_model,
    read,
)

PATIENTS = 4


def build():
    dataset = make_dataset(patients=PATIENTS)
    Lesion.objects.create(image=dataset.images.first(), box=[0.2, 0.2, 0.4, 0.4], kind="mass")
    _trained_part(model := plant_model(dataset))
    model.family = "imported"
    publish(model)
    locked, still_open = make_study(dataset, model), make_study(dataset, model, checks_display=True)
    make_draft(dataset, model)
    for reader in readers(locked):
        for assignment in reader.assignments.all():
            read(assignment, "12345"[assignment.position * reader.pk % 3])
    survey = locked.scheduled_surveys.get().survey
    respond(ticket_of(survey, make_user()), [1 + item % 7 for item in range(26)], comment="Good")
    correct_truth(locked.cases.first(), {"R": True, "L": True}, "Pathology", boss(locked))
    lock_data(locked, boss(locked))
    reader = member(still_open)
    record_display_check(reader, session=1, screen="800x600", steps_distinct=True, targets_seen=3)
    reads.open_read(first := reader.assignments.first())
    reads.flag(first, "Blurred")
    read(first, "5", ["hidden"])
    create_token(boss(locked))
    TOTP.activate(make_user(), generate_totp_secret())
    return {"locked": locked.name, "open": still_open.name}


def _trained_part(model):
    """The rows that training leaves, with a few bytes in place of weights."""
    files = {"model.safetensors": store_file(io.BytesIO(b"made up"))}
    job = Job.objects.create(handler="finished", queue="gpu", state="done")
    Part.objects.create(name="Set", config={}, files=files, job=job)
    model.seen_images.create(pixel_hash="0" * 64)
    Benchmark.objects.create(unit="breast", result={}).contenders.add(model)


def count_rows():
    kept = ("readerstudy.", "knox", "allauth.mfa")
    ours = [each for each in apps.get_app_configs() if each.name.startswith(kept)]
    return {model._meta.label: model.objects.count() for app in ours for model in app.get_models()}


def use(still_open):
    """Carry on as its people would. Returns the rows found, and what a repeated import adds."""
    rows, images = count_rows(), Dataset.objects.get().images.count()
    for study in Study.objects.all():
        browser = Client(SERVER_NAME="localhost")
        sign_in = {"login": boss(study).username, "password": PASSWORD}
        assert browser.post("/accounts/login/", sign_in).status_code == 302
        for page in ("", "protocol/", "people/", "audit/"):
            assert browser.get(f"/studies/{study.pk}/{page}").status_code == 200
    read(member(Study.objects.get(name=still_open)).assignments.all()[1])
    # With the same pseudonym key, the same files are the same patients.
    make_dataset(patients=PATIENTS + 1, actor=User.objects.filter(can_coordinate=True).first())
    return {"rows": rows, "added": Dataset.objects.get().images.count() - images}
