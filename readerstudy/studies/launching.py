"""Launch: freezing the protocol, cases, predictions and schedule under one fingerprint."""

import hashlib
import json
from collections import defaultdict
from typing import Any

from django.db import transaction
from django.utils import timezone

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.audit.models import record
from readerstudy.studies.assistance import assistance_of
from readerstudy.studies.design_check import blockers
from readerstudy.studies.drafting import lock_draft
from readerstudy.studies.models import Assignment, Case, CaseImage, Membership, Study
from readerstudy.studies.planning import planned_assignments
from readerstudy.studies.roles import readers
from readerstudy.studies.surveying import schedule_surveys

_FROZEN = ("pixel_hash", "version", "view", "turn", "greyscale")
_SHOWN = ("score", "positive", "heatmaps", "marks", "is_of_exam", "failure")


@transaction.atomic
def launch(study: Study, actor: User) -> None:
    lock_draft(study)
    if reasons := blockers(study):
        raise InputError(" ".join(reasons))
    assistance = dict(assistance_of(study))
    Case.objects.bulk_update([case for case in assistance if case.similar], ["similar"])
    Case.predictions.through.objects.bulk_create(
        Case.predictions.through(case=case, prediction=prediction)
        for case, predictions in assistance.items()
        for prediction in predictions
    )
    members = list(readers(study))
    for number, member in enumerate(members, start=1):
        member.pseudonym = reader_name(number)
    Membership.objects.bulk_update(members, ["pseudonym"])
    Assignment.objects.bulk_create(
        assignment for own in planned_assignments(study, members) for assignment in own
    )
    schedule_surveys(study)
    study.state, study.launched_at = Study.State.OPEN, timezone.now()
    study.launch_fingerprint = launch_fingerprint(study)
    study.save()
    record(actor, "launched", study, fingerprint=study.launch_fingerprint)


def reader_name(number: int) -> str:
    return f"R{number:02}"


def fingerprint(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()


def launch_fingerprint(study: Study) -> str:
    """Free of database keys and collation, so that it survives a move to another database."""
    images = defaultdict(list)
    for case, *view in CaseImage.objects.filter(case__study=study).values_list(
        "case", "days_earlier", "tags", "spacing_mm", *(f"image__{name}" for name in _FROZEN)
    ):
        images[case].append(view)
    cases = [
        {
            "case": [case.number, case.purpose, case.side, case.stratum, case.attributes],
            "truth": case.drawn_truth,
            "images": images[case.pk],
            "predictions": sorted(
                fingerprint([each.breast.side, *(getattr(each, name) for name in _SHOWN)])
                for each in case.predictions.all()
            ),
            "similar": [each | {"image": None} for each in case.similar],
        }
        for case in study.cases_with_predictions()
    ]
    schedule = Assignment.objects.filter(reader__study=study, is_added=False).values_list(
        "reader__pseudonym", "reader__site", "position", "session", "case__number", "arm"
    )
    return fingerprint([study.protocol_json, study.screening, cases, sorted(schedule)])
