"""Checks of the options that several entry points share."""

import math
from collections.abc import Collection

from evaluation.errors import InputError


def require_choice(what: str, given: str, choices: Collection[str]) -> None:
    if given not in choices:
        raise InputError(f"The {what} must be one of: {', '.join(choices)}.")


def require_test(alpha: float, margin: float | None = None, *, of_proportion: bool = True) -> None:
    if not 0 < alpha < 1:
        raise InputError("Alpha must lie between 0 and 1.")
    if margin is not None and not 0 < margin < math.inf:
        raise InputError("The margin must be above 0: it is how much worse is still acceptable.")
    if margin is not None and of_proportion and margin >= 1:
        raise InputError("The margin must be below 1: write five points in a hundred as 0.05.")


def require_power(power: float, alpha: float) -> None:
    if not alpha < power < 1:
        raise InputError("The target power must lie between alpha and 1, such as 0.8.")
