"""Creating a study and changing its protocol, which is possible only until launch."""

import secrets
from typing import Any

from django.db import transaction

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.ai.models import AiModel
from readerstudy.audit.models import record
from readerstudy.studies.assistance import queue_predictions
from readerstudy.studies.models import Role, Study
from readerstudy.studies.protocol import Protocol
from readerstudy.surveys.models import Survey


@transaction.atomic
def create_study(name: str, actor: User) -> Study:
    protocol = Protocol(seed=secrets.randbelow(10**6))
    study = Study.objects.create(
        name=name, protocol_json=protocol.model_dump(mode="json"), survey=Survey.objects.create()
    )
    study.memberships.create(user=actor, role=Role.COORDINATOR)
    record(actor, "created a study", study)
    return study


def lock_draft(study: Study) -> None:
    """Reload the study under a row lock, so that no change can slip past a launch."""
    study.refresh_from_db(from_queryset=Study.objects.select_for_update())
    if study.state != Study.State.DRAFT:
        raise InputError("The study has been launched, so this can no longer change.")


def change_protocol(study: Study, actor: User, **changes: Any) -> None:
    """Call with the draft locked."""
    old, new = study.protocol_json, study.protocol.changed(**changes).model_dump(mode="json")
    study.protocol_json = new
    study.save()
    if changed := [name for name in new if new[name] != old[name]]:
        old, new = ({name: values[name] for name in changed} for values in (old, new))
        record(actor, "changed the protocol", study, old=old, new=new)


@transaction.atomic
def set_design(study: Study, model: AiModel | None, actor: User, **changes: Any) -> None:
    lock_draft(study)
    if model != study.model:
        record(actor, "chose the model", study, old=study.model_id, new=model and model.pk)
    study.model = model
    change_protocol(study, actor, **changes)
    queue_predictions(study)


@transaction.atomic
def retry_predictions(study: Study) -> None:
    lock_draft(study)
    queue_predictions(study)
