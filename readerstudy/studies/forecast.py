"""What a draft is likely to show and to cost."""

import math
from dataclasses import dataclass, replace
from datetime import date, timedelta

import pandas as pd
from django.core.cache import cache
from django.utils import timezone

from evaluation import mrmc
from evaluation.errors import InputError
from readerstudy.studies.launching import fingerprint
from readerstudy.studies.models import Assignment, Study
from readerstudy.studies.planning import planned_assignments
from readerstudy.studies.protocol import ASSISTED, Protocol
from readerstudy.studies.roles import readers

_SECOND_LOOK = 0.25
"""How long a sequential read's second step takes, as a share of the first."""
_SEQUENTIAL_CORRELATION = 0.9
_PROBABILITY_LEVELS = 101


@dataclass(frozen=True)
class Forecast:
    reads: int
    hours_each: float
    """For the reader with the most to do."""
    hours: float
    earliest_finish: date
    power: float | None
    basis: str


def forecast(study: Study) -> Forecast | None:
    """None until there are cases and readers."""
    protocol, schedule = study.protocol, planned_assignments(study, list(readers(study)))
    analysed = [
        (reader, each.arm, each.case.number, each.case.malignant)
        for reader, own in enumerate(schedule)
        for each in own
        if not each.is_practice
    ]
    if not analysed:
        return None
    hours = [sum(_seconds(protocol, each) for each in own) / 3600 for own in schedule]
    days = 7 * max(hours) / protocol.hours_per_week
    if protocol.design == "crossover":
        # The second session is shuffled, so it may well begin with the first one's last case.
        days += protocol.washout_days
    # The overview asks again at every reload, and a simulation takes about a second.
    key = f"power-{fingerprint([study.protocol_json, analysed])}"
    power, basis = cache.get_or_set(key, lambda: _power(protocol, analysed), 3600) or (None, "")
    pace = (
        f"Times assume {protocol.seconds_per_case} s a case and {protocol.hours_per_week:g} hours "
        "a week, starting today."
    )
    finish = timezone.localdate() + timedelta(days=math.ceil(days))
    return Forecast(len(analysed), max(hours), sum(hours), finish, power, f"{basis} {pace}")


def _seconds(protocol: Protocol, assignment: Assignment) -> float:
    is_second_look = protocol.is_sequential and assignment.arm == ASSISTED
    return protocol.seconds_per_case * (_SECOND_LOOK if is_second_look else 1)


def _power(protocol: Protocol, analysed: list[tuple]) -> tuple[float | None, str]:
    assumed = mrmc.Assumptions(protocol.expected_auc, protocol.expected_gain)
    if protocol.is_sequential:
        assumed = replace(assumed, arm_correlation=_SEQUENTIAL_CORRELATION)
    if protocol.roc_rating == "probability":
        assumed = replace(assumed, rating_levels=_PROBABILITY_LEVELS)
    margin = protocol.margin if protocol.primary_endpoint == "auc" else None
    schedule = pd.DataFrame(analysed, columns=["reader", "arm", "case", "truth"])
    try:
        found = mrmc.simulate_power(schedule, assumed, alpha=protocol.alpha, margin=margin)
    except InputError as reason:
        return None, str(reason)
    claim = f"non-inferiority within {margin:g}" if margin else "a significant difference"
    return found.power, (
        f"Power is the share of {found.studies:,} simulations of this schedule that showed "
        f"{claim}, if AUC is truly {assumed.unassisted:g} and the AI adds {assumed.gain:g}. "
        "Aim for 80% or more."
    )
