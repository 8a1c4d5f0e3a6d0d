"""Launch: freezing the protocol, cases, predictions and schedule under one fingerprint."""

import hashlib
import json
from typing import Any

from django.db import transaction
from django.utils import timezone

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.audit.models import record
from readerstudy.studies.assistance import find_predictions
from readerstudy.studies.design_check import blockers
from readerstudy.studies.drafting import lock_draft
from readerstudy.studies.models import Assignment, Case, Role, Study
from readerstudy.studies.roles import readers, refuse_if_unblinded
from readerstudy.studies.scheduling import ListedCase, build_schedule


@transaction.atomic
def launch(study: Study, actor: User) -> None:
    lock_draft(study)
    if reasons := blockers(study):
        raise InputError(" ".join(reasons))
    for membership in study.memberships.filter(role=Role.RESEARCHER):
        refuse_if_unblinded(membership.user)
    Case.predictions.through.objects.bulk_create(
        Case.predictions.through(case=case, prediction=prediction)
        for case, _, prediction in find_predictions(study)
    )
    _store_schedule(study)
    study.state, study.launched_at = Study.State.OPEN, timezone.now()
    study.launch_fingerprint = launch_fingerprint(study)
    study.save()
    record(actor, "launched", study, fingerprint=study.launch_fingerprint)


def _store_schedule(study: Study) -> None:
    cases, members = {case.number: case for case in study.cases.all()}, list(readers(study))
    listed = [ListedCase(case.number, case.stratum, case.malignant) for case in cases.values()]
    schedule = build_schedule(listed, len(members), study.protocol)
    for number, (reader, slots) in enumerate(zip(members, schedule, strict=True), start=1):
        reader.pseudonym = f"R{number:02}"
        reader.save()
        Assignment.objects.bulk_create(
            Assignment(
                reader=reader,
                case=cases[slot.case],
                arm=slot.arm,
                session=slot.session,
                position=at,
            )
            for at, slot in enumerate(slots, start=1)
        )


def fingerprint(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()


def launch_fingerprint(study: Study) -> str:
    """Free of database keys and collation, so that it survives a move to another database."""
    cases = [
        {
            "case": [case.number, case.side, case.stratum, case.malignant, case.attributes],
            "images": sorted(image.pixel_hash for image in case.images.all()),
            "predictions": sorted(
                fingerprint([each.score, each.positive, each.heatmaps, each.failure])
                for each in case.predictions.all()
            ),
        }
        for case in study.cases.prefetch_related("images", "predictions")
    ]
    schedule = Assignment.objects.filter(reader__study=study).values_list(
        "reader__pseudonym", "position", "session", "case__number", "arm"
    )
    return fingerprint([study.protocol_json, cases, sorted(schedule)])
