"""Simulated readers going through a study's schedule, in memory."""

import random
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

import pandas as pd
from django.utils import timezone

from evaluation.errors import InputError
from evaluation.simulation import simulate_reads
from readerstudy.ai.models import Prediction
from readerstudy.reading.answers import answer_fields
from readerstudy.results.outcomes import Outcome
from readerstudy.results.record import Record, assemble
from readerstudy.studies.assistance import assistance_of
from readerstudy.studies.launching import reader_name
from readerstudy.studies.models import Assignment, Case, Membership, Study
from readerstudy.studies.planning import planned_assignments
from readerstudy.studies.protocol import ASSISTED, Protocol
from readerstudy.studies.roles import readers

_USUAL_READERS = 8
_BETWEEN_CASES = timedelta(minutes=3)
_SECOND_LOOK = 0.25
_RECALLED = ("3", "4A", "4B", "4C", "5")


def rehearse(study: Study) -> Record:
    """With as many simulated readers as the draft has real ones, if it has any yet."""
    if study.state != Study.State.DRAFT:
        raise InputError("Only a draft can be rehearsed.")
    if conflicts := study.protocol.conflicts():
        raise InputError(" ".join(conflicts))
    sites = [reader.site for reader in readers(study)] or [""] * _USUAL_READERS
    members = [
        Membership(
            study=study, site=site, pseudonym=reader_name(n), experience=simulated_experience(n)
        )
        for n, site in enumerate(sites, start=1)
    ]
    schedule = [a for own in planned_assignments(study, members) for a in own if not a.is_practice]
    if not schedule:
        raise InputError("Draw the case list first.")
    assistance = dict(assistance_of(study))
    return assemble(
        study, members, assistance, simulate(study, schedule, assistance, timezone.now())
    )


def simulated_experience(number: int) -> dict[str, Any]:
    return {"speciality": "Simulated", "years": 4 if number % 2 else 14, "exams_per_year": 0}


def simulate(
    study: Study,
    schedule: Sequence[Assignment],
    assistance: Mapping[Case, Sequence[Prediction]],
    start: datetime,
) -> list[Outcome]:
    """An answer to everything that the protocol asks, with sessions a washout apart."""
    protocol = study.protocol
    lowest, highest = (study.model and study.model.scale) or (0, 1)
    pulls = {
        case: max(
            ((p.score - lowest) / (highest - lowest) for p in own if p.score is not None),
            default=None,
        )
        for case, own in assistance.items()
    }
    rows = [
        (
            a.reader.pseudonym,
            a.case.number,
            a.session,
            a.case.malignant,
            pulls[a.case] if a.arm == ASSISTED else None,
        )
        for a in schedule
    ]
    columns = ["reader", "case", "session", "truth", "ai"]
    drawn = simulate_reads(pd.DataFrame(rows, columns=columns), protocol.seed)
    rng, outcomes = random.Random(protocol.seed), []
    for each, (category, probability, seconds) in zip(schedule, drawn.to_numpy(), strict=True):
        if protocol.is_sequential and each.arm == ASSISTED:
            seconds = round(seconds * _SECOND_LOOK, 3)
        washouts = max(each.session - 1, 0) * timedelta(days=protocol.washout_days + 1)
        opened_at = start + washouts + each.position * _BETWEEN_CASES
        outcomes.append(
            Outcome(
                each.reader.pseudonym,
                each.case.pk,
                each.arm,
                each.session,
                each.position,
                values=_values(protocol, each.case, category, probability, rng),
                answers=1,
                opened_at=opened_at,
                answered_at=opened_at + timedelta(seconds=seconds),
                seconds=seconds,
                paused_seconds=0,
                silent_seconds=0,
            )
        )
    return outcomes


def _values(
    protocol: Protocol, case: Case, category: str, probability: int, rng: random.Random
) -> dict[str, Any]:
    """The suspicion falls on a cancer's own side nine times in ten."""
    cancers = [side for side in case.sides if case.truth["sides"][side]]
    side = rng.choice(cancers if cancers and rng.random() < 0.9 else case.sides)
    recall = "yes" if category in _RECALLED else "no"
    suspicious = {"birads": category, "probability": probability, "recall": recall}
    normal = {"birads": "1", "probability": 0, "recall": "no"}
    values: dict[str, Any] = {}
    for name, field in answer_fields(protocol).items():
        given = suspicious if field.side in ("", side) else normal
        anything = {"choice": field.question.options, "number": range(101), "text": [""]}
        values[name] = given.get(field.topic, rng.choice(anything[field.question.kind]))
    if "marks" in protocol.asks:
        own = [lesion for lesion in case.truth["lesions"] if lesion["side"] == side]
        left, top, right, bottom = own[0]["box"] if own else (0, 0, 1, 1)
        place = own[0]["place"] if own else case.sides.index(side)
        point = {"place": place, "x": (left + right) / 2, "y": (top + bottom) / 2}
        mark = {"kind": "mass", "rating": probability, "points": [point], "side": side}
        values["marks"] = [mark] if recall == "yes" else []
    return values
