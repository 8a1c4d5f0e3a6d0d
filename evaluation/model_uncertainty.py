"""Intervals and tests for models, which allow for a patient's cases being alike."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evaluation.estimates import NO_VARIATION, Estimate, student_t
from evaluation.metrics import Floats, Outcomes
from evaluation.mrmc.merit import auc, ratio

RESAMPLES = 2000
ALPHA = 0.05
_CELLS_AT_ONCE = 2_000_000
_LEAST_DEFINED_SHARE = 0.9

Measure = Callable[[Floats], Mapping[str, Floats]]
"""Named measures for each row of weights, which say how often each case was drawn."""


def bootstrap(measure: Measure, patients: ArrayLike, seed: int = 0) -> dict[str, Estimate | None]:
    """Percentile intervals from resampling whole patients. None where a measure is undefined."""
    names, patient = np.unique(np.asarray(patients), return_inverse=True)
    rng, at_once = np.random.default_rng(seed), max(_CELLS_AT_ONCE // len(patient), 1)
    chunks = []
    for start in range(0, RESAMPLES, at_once):
        draws = rng.integers(len(names), size=(min(at_once, RESAMPLES - start), len(names)))
        counts = np.array([np.bincount(row, minlength=len(names)) for row in draws], dtype=float)
        chunks.append(measure(counts[:, patient]))
    return {
        name: _interval(float(value[0]), np.concatenate([chunk[name] for chunk in chunks]))
        for name, value in measure(np.ones((1, len(patient)))).items()
    }


def over_folds(measure: Measure, folds: Sequence[Hashable]) -> dict[str, dict[str, float] | None]:
    """Each measure's mean and SD, given each case's fold. None unless every fold has a value."""
    # A case of fold None is in no fold's test set.
    named = [fold for fold in dict.fromkeys(folds) if fold is not None] or [None]
    members = [[own == fold for own in folds] for fold in named]
    return {
        name: {"mean": float(values.mean()), "sd": float(values.std(ddof=1))}
        if len(values) > 1 and not np.isnan(values).any()
        else None
        for name, values in measure(np.array(members, dtype=float)).items()
    }


def summarise(
    measure: Measure, patients: ArrayLike, folds: Sequence[Hashable]
) -> dict[str, dict[str, Any] | None]:
    """Each measure of all cases pooled, with its interval and its spread `over_folds`."""
    spreads = over_folds(measure, folds)
    return {
        name: pooled.as_dict() | {"over_folds": spreads[name]} if pooled else None
        for name, pooled in bootstrap(measure, patients).items()
    }


def means(values: Sequence[Mapping[str, float]]) -> Measure:
    """Each figure's mean over the cases for which it is not NaN."""
    columns = {name: np.array([own[name] for own in values], dtype=float) for name in values[0]}
    return lambda weights: {
        name: ratio(weights @ np.nan_to_num(column), weights @ ~np.isnan(column))
        for name, column in columns.items()
    }


def _interval(value: float, resampled: Floats) -> Estimate | None:
    if math.isnan(value):
        return None
    defined = resampled[~np.isnan(resampled)]
    if len(defined) < _LEAST_DEFINED_SHARE * len(resampled):
        return Estimate(value, reason="Too few patients to base an interval on.")
    low, high = np.quantile(defined, [ALPHA / 2, 1 - ALPHA / 2]).tolist()
    if math.isclose(low, high, abs_tol=1e-12):
        return Estimate(value, reason=NO_VARIATION)
    return Estimate(value, ci_low=low, ci_high=high)


def delong(a: Outcomes, b: Outcomes, patients: ArrayLike) -> Estimate:
    """The AUC of `a` less that of `b`, on the same cases.

    This is Obuchowski's form for clustered cases (Biometrics 1997). With one case a patient it
    is DeLong's test exactly.
    """
    a.require_both_classes()
    _, patient = np.unique(np.asarray(patients), return_inverse=True)
    merit = auc(np.stack([a.scores, b.scores]), a.truth)
    difference, shifts = merit.values[0] - merit.values[1], merit.shifts[0] - merit.shifts[1]
    variance, sums = 0.0, []
    for of_class in (a.truth, ~a.truth):
        cases, clusters = of_class.sum(), len(np.unique(patient[of_class]))
        if clusters < 2:
            return Estimate(float(difference), reason="It needs two patients of each class.")
        # A case's jackknife shift is its placement's distance from the AUC, over cases − 1.
        sums.append(np.bincount(patient, shifts * of_class) * (cases - 1) / cases)
        variance += clusters / (clusters - 1) * (sums[-1] @ sums[-1])
    everybody = patient.max() + 1
    variance += 2 * everybody / (everybody - 1) * (sums[0] @ sums[1])
    return student_t(difference, variance, math.inf, ALPHA)
