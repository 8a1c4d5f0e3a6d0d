"""Building the demo through the same functions, jobs and workers as a real study."""

import json
import shutil
import time
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.core.management import call_command
from django.utils.crypto import get_random_string

from evaluation import birads
from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.accounts.people import invite
from readerstudy.ai.catalogue import start_training
from readerstudy.ai.models import AiModel
from readerstudy.demo.phantom_files import write_phantoms
from readerstudy.demo.simulated_study import simulate_study
from readerstudy.jobs.models import Job
from readerstudy.jobs.running import Stage, Work
from readerstudy.library.datasets import find_or_create_dataset
from readerstudy.library.importing import import_images
from readerstudy.library.labels import read_label_sheet
from readerstudy.library.models import Dataset
from readerstudy.library.sources import local_files
from readerstudy.reading.locking import lock_data
from readerstudy.studies.case_list import draw_case_list
from readerstudy.studies.drafting import choose_model, create_study
from readerstudy.studies.launching import launch
from readerstudy.studies.models import Role, Study
from readerstudy.studies.protocol import Stratum
from readerstudy.studies.roles import add_member

FINISHED_STUDY = "Simulated crossover"
OPEN_STUDY = "Phantom reading"
ACCOUNTS = {
    "reader": "Read phantom exams with and without AI",
    "researcher": "See and download the finished study’s results",
    "coordinator": "Import images, train a model and launch a study",
    "evaluator": "Answer the questionnaire",
    "administrator": "Invite people and grant access to datasets",
}
_PATIENTS = 130
_TEST_PERCENT = 35
_SIMULATED_READERS = 8
_SEED = 1
_FINISHED: dict[str, Any] = {
    "further_endpoints": ["time", "sensitivity", "specificity"],
    "subgroups": ["reader_experience"],
}
# No washout, so that a visitor can read both sessions, lock the data and see results.
_OPEN: dict[str, Any] = {"washout_days": 0, "practice_cases": 2, "checks_display": False}


def is_built() -> bool:
    return _description_file().exists()


def describe() -> dict[str, Any]:
    return json.loads(_description_file().read_text())


def build_demo(work: Work) -> None:
    phantoms = settings.HOME / "phantoms"
    _start_clean(phantoms)
    password = get_random_string(10, "abcdefghjkmnpqrstuvwxyz23456789")
    users = _create_accounts(password)
    coordinator = users["coordinator"]

    for done in write_phantoms(phantoms, _PATIENTS, _SEED):
        work.progress(0.15 * done / _PATIENTS, "Drawing phantoms")
    dataset = find_or_create_dataset("Phantoms", "", coordinator)
    sheet = read_label_sheet((phantoms / "labels.csv").read_bytes(), birads.DEFAULT_CUT)
    import_images(
        dataset, local_files(phantoms / "images"), sheet, Stage(work, 0.15, 0.3), coordinator
    )

    model = start_training(
        "Tiny ViTGEMC", [dataset], "tiny", test_percent=_TEST_PERCENT, seed=_SEED, actor=coordinator
    )
    _wait_for(model.job, Stage(work, 0.3, 0.98))
    model.refresh_from_db()

    simulated = [
        User(username=f"simulated{n}", name=f"Simulated reader {n}")
        for n in range(1, _SIMULATED_READERS + 1)
    ]
    for user in simulated:
        invite(user, coordinator)
    finished = _launch_study(FINISHED_STUDY, model, simulated, users, per_class=22, **_FINISHED)
    simulate_study(finished)
    lock_data(finished, coordinator)
    still_open = _launch_study(OPEN_STUDY, model, [users["reader"]], users, per_class=4, **_OPEN)
    add_member(still_open, users["evaluator"], Role.EVALUATOR, coordinator)

    description = {
        "finished_study": FINISHED_STUDY,
        "open_study": OPEN_STUDY,
        "held_out_auc": (model.test_performance or {})["auc"],
        "accounts": [{"username": name, "password": password} for name in ACCOUNTS],
    }
    _description_file().write_text(json.dumps(description))


def _description_file() -> Path:
    return settings.HOME / "demo.json"


def _start_clean(phantoms: Path) -> None:
    """The phantoms' folder marks an unfinished demo, the only thing that may be thrown away."""
    if phantoms.exists():
        call_command("flush", interactive=False, verbosity=0)
        shutil.rmtree(settings.MEDIA_ROOT, ignore_errors=True)
    elif User.objects.exists() or Dataset.objects.exists():
        raise InputError(f"{settings.HOME} holds real data. Set READERSTUDY_HOME elsewhere.")
    phantoms.mkdir(exist_ok=True)


def _create_accounts(password: str) -> dict[str, User]:
    hashed = make_password(password)
    return {
        name: User.objects.create(
            username=name,
            name=f"Demo {name}",
            password=hashed,
            can_coordinate=name == "coordinator",
            is_superuser=name == "administrator",
        )
        for name in ACCOUNTS
    }


def _launch_study(
    name: str,
    model: AiModel,
    readers: list[User],
    users: dict[str, User],
    *,
    per_class: int,
    **settings: Any,
) -> Study:
    coordinator, dataset = users["coordinator"], model.datasets.get()
    instructions = "These are drawn phantoms, not patients. Rate the more suspicious breast."
    study = create_study(name, coordinator, seed=_SEED, instructions=instructions, **settings)
    choose_model(study, model, coordinator)
    strata = [
        Stratum(where={"truth": (truth,)}, count=per_class)
        for truth in ("not malignant", "malignant")
    ]
    # Training has already predicted on its held-out patients, so there is no job to wait for.
    draw_case_list(study, coordinator, datasets=[dataset.name], strata=strata)
    for reader in readers:
        add_member(study, reader, Role.READER, coordinator)
    add_member(study, users["researcher"], Role.RESEARCHER, coordinator)
    launch(study, coordinator)
    return study


def _wait_for(job: Job | None, work: Work) -> None:
    while job and job.is_active:
        time.sleep(0.25)
        job.refresh_from_db()
        work.progress(job.progress, job.message or "Training")
    if job and job.state == Job.State.FAILED:
        raise InputError(f"Training the demo’s model failed. {job.message}")
