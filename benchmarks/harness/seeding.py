"""A library and a launched study of any size, in seconds: one phantom exam's rows, repeated."""

import base64
import tempfile
from copy import copy
from itertools import product
from pathlib import Path
from typing import Any

from django.test import Client

from readerstudy.accounts.models import User
from readerstudy.ai.catalogue import input_key
from readerstudy.ai.folders import publish
from readerstudy.ai.models import IMPORTED, AiModel, Prediction
from readerstudy.demo.phantom_files import write_phantoms
from readerstudy.demo.simulated_study import simulate_study
from readerstudy.library.datasets import find_or_create_dataset
from readerstudy.library.importing import import_images
from readerstudy.library.models import Breast, Dataset, Exam, Image, Patient
from readerstudy.library.sources import local_files
from readerstudy.operations.commands import terminal_work
from readerstudy.reading.enrolment import enrol
from readerstudy.reading.locking import lock_data
from readerstudy.studies import roles
from readerstudy.studies.case_list import draw_case_list
from readerstudy.studies.drafting import choose_model, create_study
from readerstudy.studies.launching import launch
from readerstudy.studies.models import Role
from readerstudy.studies.protocol import Stratum

_EXPERIENCE = {"speciality": "Other", "years": 0, "exams_per_year": 0}
_GRID = {
    "rows": 16,
    "columns": 16,
    "values": base64.b64encode(bytes(range(256))).decode(),
    "box": [0, 0, 1, 1],
}


def seed(
    exams: int, readers: int, cases: int, states: list[str], washout_days: int = 0
) -> dict[str, Any]:
    """A crossover for each of `states`, named after it. Returns everybody's session keys."""
    coordinator = User.objects.create_user("coordinator", is_superuser=True)
    people = [User.objects.create_user(f"reader{number}") for number in range(readers)]
    dataset = _make_library(exams, coordinator)
    model = _make_model(dataset)
    truths = ("malignant", "not malignant")
    strata = [Stratum(where={"truth": (truth,)}, count=cases // 2) for truth in truths]
    for state in states:
        study = create_study(
            state, coordinator, seed=1, washout_days=washout_days, checks_display=False
        )
        choose_model(study, model, coordinator)
        draw_case_list(study, coordinator, datasets=[dataset.name], strata=strata)
        for person in people:
            roles.add_member(study, person, Role.READER, coordinator)
        if state != "draft":
            launch(study, coordinator)
        if state == "open":
            for reader in roles.readers(study):
                enrol(reader, _EXPERIENCE)
        if state in ("read", "locked"):
            simulate_study(study)
        if state == "locked":
            lock_data(study, coordinator)
    return {"coordinator": _sign_in(coordinator), "readers": list(map(_sign_in, people))}


def _sign_in(user: User) -> str | None:
    browser = Client()
    browser.force_login(user)
    return browser.session.session_key


def _make_library(exams: int, coordinator: User) -> Dataset:
    """Every other exam has a cancer on the left. All share the phantom's stored pixels."""
    phantom = find_or_create_dataset("Phantom", "", coordinator)
    with tempfile.TemporaryDirectory() as folder, terminal_work() as work:
        list(write_phantoms(Path(folder), patients=1, seed=0))
        import_images(phantom, local_files(Path(folder, "images")), None, work, coordinator)
    originals = list(phantom.images.select_related("breast"))

    dataset = find_or_create_dataset("Library", "", coordinator)
    names = [f"{number:032}"[::-1] for number in range(exams)]
    patients = Patient.objects.bulk_create(Patient(pseudonym=n, record_key=n) for n in names)
    rows = Exam.objects.bulk_create(
        Exam(dataset=dataset, patient=each, pseudonym=each.pseudonym, age=40 + each.pk % 40)
        for each in patients
    )
    breasts = Breast.objects.bulk_create(
        Breast(
            exam=exam,
            side=side,
            malignant=side == "L" and exam.pk % 2 == 0,
            truth_source="pathology",
            density="ABCD"[exam.pk // 2 % 4],
        )
        for exam, side in product(rows, "RL")
    )
    images: list[Image] = []
    for breast, original in product(breasts, originals):
        if original.breast.side == breast.side:
            image = copy(original)
            image.pk, image.breast, image.dataset = None, breast, dataset
            image.pixel_hash, image.aliases = f"{len(images):064}", []
            images.append(image)
    Image.objects.bulk_create(images, batch_size=2000)
    return dataset


def _make_model(dataset: Dataset) -> AiModel:
    model = AiModel.objects.create(name="Made up", family=IMPORTED, config={}, seed=0)
    model.datasets.add(dataset)
    breasts = Breast.objects.filter(exam__dataset=dataset).prefetch_related("images")
    predictions = (
        Prediction(
            model=model,
            breast=breast,
            input_key=input_key(breast.images.all()),
            score=score,
            positive=score > 0.5,
            heatmaps={"CC": _GRID, "MLO": _GRID},
        )
        for breast in breasts.iterator(2000)
        for score in [0.3 * bool(breast.malignant) + breast.pk * 37 % 101 / 160]
    )
    Prediction.objects.bulk_create(predictions, batch_size=2000)
    publish(model)
    return model
