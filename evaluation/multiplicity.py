"""Control of the chance of any false claim, over several endpoints or comparisons."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from evaluation.errors import InputError

PValues = Mapping[str, float | None]
"""By name; None where an endpoint could not be tested, which then counts as not significant."""


@dataclass(frozen=True)
class Decision:
    p: float | None
    adjusted_p: float | None
    significant: bool
    is_reached: bool = True
    """False once a fixed sequence has stopped."""


def holm(p_values: PValues, alpha: float = 0.05) -> dict[str, Decision]:
    """Holm's step-down procedure (Scand J Stat 1979), in the order given."""
    ascending = sorted(p_values, key=lambda name: _or_one(p_values[name]))
    weights = {name: len(ascending) - at for at, name in enumerate(ascending)}
    decisions = _step_down(p_values, weights, alpha)
    return {name: decisions[name] for name in p_values}


def fixed_sequence(
    p_values: PValues, alpha: float = 0.05, unfavourable: Collection[str] = ()
) -> dict[str, Decision]:
    """Test in the order given, each at the full alpha, and stop at the first that fails.

    Significant harm, in an endpoint that is `unfavourable`, is no success and so stops it too.
    """
    decisions = _step_down(p_values, dict.fromkeys(p_values, 1), alpha)
    has_failed = has_harmed = False
    for name, own in decisions.items():
        if has_harmed:
            decisions[name] = Decision(own.p, None, significant=False, is_reached=False)
        elif has_failed:
            decisions[name] = replace(own, is_reached=False)
        has_failed |= not own.significant
        has_harmed |= own.significant and name in unfavourable
    return decisions


PROCEDURES = {"holm": holm, "fixed_sequence": fixed_sequence}


def _step_down(p_values: PValues, weights: dict[str, int], alpha: float) -> dict[str, Decision]:
    decisions, highest = {}, 0.0
    for name, weight in weights.items():
        p = p_values[name]
        if not 0 <= _or_one(p) <= 1:
            raise InputError(f"The p-value of {name} is not between 0 and 1.")
        highest = max(highest, min(weight * _or_one(p), 1))
        decisions[name] = Decision(p, None if p is None else highest, highest < alpha)
    return decisions


def _or_one(p: float | None) -> float:
    return 1.0 if p is None else p
