"""What the stored install holds: drawn images, a made-up model and made-up answers."""

from django.apps import apps
from django.test import Client

from benchmarks.harness.client import PASSWORD
from readerstudy.accounts.models import User
from readerstudy.ai.folders import publish
from readerstudy.library.models import Dataset
from readerstudy.reading.locking import lock_data
from readerstudy.studies.models import Study
from readerstudy.studies.roles import readers
from tests.factories import boss, make_dataset, make_draft, make_study, member, plant_model, read

PATIENTS = 4


def build():
    dataset = make_dataset(patients=PATIENTS)
    model = plant_model(dataset)
    model.family = "imported"
    publish(model)
    locked, still_open = make_study(dataset, model), make_study(dataset, model)
    make_draft(dataset, model)
    for reader in readers(locked):
        for assignment in reader.assignments.all():
            read(assignment, "12345"[assignment.position * reader.pk % 3])
    lock_data(locked, boss(locked))
    read(member(still_open).assignments.first(), "5")
    return {"locked": locked.name, "open": still_open.name}


def count_rows():
    ours = [each for each in apps.get_app_configs() if each.name.startswith("readerstudy.")]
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
