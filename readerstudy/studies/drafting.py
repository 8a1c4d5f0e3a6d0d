"""Creating a study and changing its protocol, which is possible only until launch."""

import secrets
from collections.abc import Mapping
from typing import Any

from django.db import transaction
from pydantic import ValidationError

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.ai.models import AiModel
from readerstudy.audit.models import record
from readerstudy.studies.assistance import queue_predictions
from readerstudy.studies.models import Role, Study
from readerstudy.studies.protocol import Protocol
from readerstudy.studies.protocol.cases import CaseList
from readerstudy.studies.protocol.files import explain


@transaction.atomic
def create_study(name: str, actor: User, **settings: Any) -> Study:
    protocol = changed_protocol(Protocol(seed=secrets.randbelow(10**6)), settings)
    if Study.objects.filter(name=name).exists():
        raise InputError("A study already has that name.")
    study = Study.objects.create(name=name, protocol_json=protocol.model_dump(mode="json"))
    study.memberships.create(user=actor, role=Role.COORDINATOR)
    record(actor, "created a study", study, new=study.protocol_json)
    return study


def lock_draft(study: Study) -> None:
    study.lock_row()
    if study.state != Study.State.DRAFT:
        raise InputError("The study has been launched, so this can no longer change.")


@transaction.atomic
def change_protocol(study: Study, actor: User, **changes: Any) -> None:
    """Changing a case setting discards the case list, which would no longer follow from it."""
    lock_draft(study)
    old = study.protocol_json
    new = changed_protocol(study.protocol, changes).model_dump(mode="json")
    if not (changed := [name for name in new if new[name] != old.get(name)]):
        return
    if set(changed) & set(CaseList.model_fields):
        study.cases.all().delete()
        study.screening = []
    study.protocol_json = new
    study.save()
    study.refresh_from_db()
    old, new = ({name: values.get(name) for name in changed} for values in (old, new))
    record(actor, "changed the protocol", study, old=old, new=new)


def changed_protocol(protocol: Protocol, changes: Mapping[str, Any]) -> Protocol:
    try:
        return protocol.changed(**changes)
    except ValidationError as error:
        raise InputError(f"The protocol cannot be saved: {explain(error)}") from None


@transaction.atomic
def rename_datasets(study: Study, names: Mapping[str, str], actor: User) -> None:
    """Point a preset's or another install's dataset names at this library's."""
    lock_draft(study)

    def renamed(datasets: tuple[str, ...]) -> list[str]:
        return list(dict.fromkeys(names.get(name, name) for name in datasets))

    merged: dict[str, dict[str, Any]] = {}
    size = "percent" if study.protocol.total else "count"
    for stratum in study.protocol.strata:
        where = {n: renamed(v) if n == "dataset" else v for n, v in stratum.where.items()}
        # Two names for one dataset can make two strata the same.
        merged.setdefault(str(where), {"where": where, size: 0})[size] += getattr(stratum, size)
    datasets = renamed(study.protocol.datasets)
    change_protocol(study, actor, datasets=datasets, strata=list(merged.values()))


@transaction.atomic
def choose_model(study: Study, model: AiModel | None, actor: User) -> None:
    """Choosing the same model again queues any predictions that are still missing."""
    lock_draft(study)
    if model != study.model:
        old, new = (each and each.name for each in (study.model, model))
        record(actor, "chose the model", study, old=old, new=new)
    study.model = model
    queue_predictions(study)


def study_named(name: str) -> Study:
    if study := Study.objects.filter(name=name).first():
        return study
    known = ", ".join(f"“{each}”" for each in Study.objects.all()) or "none"
    raise InputError(f"No study is named “{name}”. Studies here: {known}.")
