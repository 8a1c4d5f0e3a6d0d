"""The binormal AUC by maximum likelihood (Dorfman and Alf, J Math Psychol 1969).

A healthy case falls below cut c with probability Φ(c), and a diseased one with Φ(bc − a). Runs of
ratings that hold one class are merged, which leaves the fit unchanged (Metz et al., Stat Med 1998).
"""

import numpy as np
from scipy.linalg import solve_banded
from scipy.special import ndtr, ndtri

from evaluation.errors import NotEstimableError
from evaluation.mrmc.merit import Merit
from evaluation.mrmc.reads import Flags, Floats, Indices
from evaluation.mrmc.tally import Tally

MAX_WORK = 10_000_000
"""Categories squared, summed over arms and readers: each category is refitted without a case."""

_MAX_STEPS = 200
_TOLERANCE = 1e-11
_TINY = 1e-300


def binormal_auc(tally: Tally) -> Merit:
    counts = np.stack([tally.healthy, tally.diseased], axis=-2)
    sets = {at: _categories(counts[at]) for at in np.ndindex(counts.shape[:-2])}
    if sum(table.shape[1] ** 2 for table, _ in sets.values()) > MAX_WORK:
        raise NotEstimableError(
            "There are too many distinct ratings for a binormal fit. Round them, or use the AUC."
        )
    value = np.full((*counts.shape[:-2], 1), np.nan)
    without_one = np.full(counts.shape, np.nan)
    for at, (table, category) in sets.items():
        if table.sum(axis=1).min() > 0:
            value[at], refits = _jackknife(table)
            without_one[at] = refits[:, category]
    return Merit.of_tally(tally, value, without_one[..., 0, :], without_one[..., 1, :])


def _categories(counts: Floats) -> tuple[Floats, Indices]:
    """The counts by class and category, and the category of each rank."""
    held = (counts[0] > 0) + 2 * (counts[1] > 0)
    filled = np.flatnonzero(held)
    kinds = held[filled]
    starts = filled[(kinds == 3) | (np.diff(kinds, prepend=0) != 0)]
    category = np.searchsorted(starts, np.arange(len(held)), side="right") - 1
    return np.add.reduceat(counts, starts, axis=1), category.clip(0)


def _jackknife(table: Floats) -> tuple[float, Floats]:
    pooled = ndtri(table.sum(axis=0).cumsum()[:-1] / table.sum())
    (area,), (fitted,) = _areas(table[None], np.append([0.0, 0.0], pooled)[None])
    refits = np.full(table.shape, np.nan)
    removable = (table > 0) & (table.sum(axis=1, keepdims=True) > 1)
    empties = table.sum(axis=0) == 1
    # A category that loses its only case goes, with one of its cuts.
    for emptied in (False, True):
        kind, category = np.nonzero(removable & (empties == emptied))
        if not (refitted := len(kind)):
            continue
        tables, starts = np.tile(table, (refitted, 1, 1)), np.tile(fitted, (refitted, 1))
        tables[np.arange(refitted), kind, category] -= 1
        if emptied:
            tables = _without(tables, category[:, None, None])
            starts = _without(starts, 2 + np.minimum(category, len(pooled) - 1)[:, None])
        refits[kind, category] = _areas(tables, starts)[0]
    return area, refits


def _without(values: Floats, column: Indices) -> Floats:
    kept = np.broadcast_to(np.arange(values.shape[-1]) != column, values.shape)
    return values[kept].reshape(*values.shape[:-1], -1)


def _areas(tables: Floats, starts: Floats) -> tuple[Floats, Floats]:
    """Each table's area and parameters: a, log b and the cuts."""
    if tables.shape[-1] == 1:
        return np.full(len(tables), 0.5), starts
    below = (tables.cumsum(axis=-1) / tables.sum(axis=-1, keepdims=True))[..., :-1]
    healthy, diseased = below[:, 0], below[:, 1]
    # With every operating point on the border, the likelihood peaks at a perfect curve.
    perfect = ((healthy == 1) | (diseased == 0)).all(axis=1)
    backwards = ((healthy == 0) | (diseased == 1)).all(axis=1)
    inside = ~(perfect | backwards)
    areas, fitted = perfect.astype(float), starts.copy()
    if tables.shape[-1] == 2:
        # One operating point cannot fix a slope, so b is 1.
        areas[inside] = ndtr((ndtri(healthy[inside, 0]) - ndtri(diseased[inside, 0])) / np.sqrt(2))
    else:
        fitted[inside] = _maximise(tables[inside], starts[inside])
        areas[inside] = ndtr(fitted[inside, 0] / np.hypot(1, np.exp(fitted[inside, 1])))
    return areas, fitted


def _maximise(tables: Floats, parameters: Floats) -> Floats:
    """Fisher scoring, damped wherever a step fails to raise the likelihood."""
    likelihood = _log_likelihood(tables, parameters)
    damping = np.full(len(tables), 1e-6)
    active: Flags = np.ones(len(tables), dtype=bool)
    for _ in range(_MAX_STEPS):
        if not len(at := np.flatnonzero(active)):
            break
        step = _step(tables[at], parameters[at], damping[at])
        trial = parameters[at] + step / np.abs(step[:, :2]).max(axis=1, keepdims=True).clip(1)
        gain = _log_likelihood(tables[at], trial) - likelihood[at]
        better = gain > 0
        parameters[at[better]] = trial[better]
        likelihood[at[better]] += gain[better]
        damping[at] = np.where(better, damping[at] / 10, damping[at] * 30).clip(1e-9)
        active[at] = (np.abs(gain) > _TOLERANCE) & (damping[at] < 1e12)
    return parameters


def _deviates(parameters: Floats) -> Floats:
    a, log_b, cuts = parameters[:, :1], parameters[:, 1:2], parameters[:, 2:]
    return np.stack([cuts, np.exp(log_b) * cuts - a], axis=1)


def _probabilities(deviates: Floats) -> Floats:
    return np.diff(ndtr(deviates), prepend=0, append=1)


def _log_likelihood(tables: Floats, parameters: Floats) -> Floats:
    ordered = (np.diff(parameters[:, 2:]) > 0).all(axis=1)
    logs = np.log(_probabilities(_deviates(parameters)).clip(_TINY))
    return np.where(ordered, (tables * logs).sum(axis=(1, 2)), -np.inf)


def _step(tables: Floats, parameters: Floats, damping: Floats) -> Floats:
    """The information is tridiagonal in the cuts, so they are eliminated in linear time."""
    deviates = _deviates(parameters)
    density = np.exp(-(deviates**2) / 2) / np.sqrt(2 * np.pi)
    probability = _probabilities(deviates).clip(1e-14)
    observed, weight = tables / probability, tables.sum(axis=-1, keepdims=True) / probability
    slope, cuts = np.exp(parameters[:, 1:2]), parameters[:, 2:]

    # Derivatives: of each class's share below a cut by that cut, and of the diseased
    # categories' probabilities by a and log b.
    by_cut = density * np.stack([np.ones_like(slope), slope], axis=1)
    by_curve = np.diff(np.stack([-density[:, 1], by_cut[:, 1] * cuts], 1), prepend=0, append=0)
    weighted = by_curve * weight[:, 1:]

    bands = np.zeros((3, *cuts.shape))
    bands[1] = (by_cut**2 * (weight[..., :-1] + weight[..., 1:])).sum(axis=1) + damping[:, None]
    beside = -(by_cut[..., :-1] * by_cut[..., 1:] * weight[..., 1:-1]).sum(axis=1)
    bands[0, :, 1:] = bands[2, :, :-1] = beside
    cross = -by_cut[:, 1:] * np.diff(weighted)
    cut_score = -(by_cut * np.diff(observed)).sum(axis=1, keepdims=True)

    sides = np.concatenate([cross, cut_score], axis=1).mT
    solved = solve_banded((1, 1), bands.reshape(3, -1), sides.reshape(-1, 3)).reshape(sides.shape)
    information = weighted @ by_curve.mT + damping[:, None, None] * np.eye(2)
    curve_step = np.linalg.solve(
        information - cross @ solved[..., :2],
        by_curve @ observed[:, 1, :, None] - cross @ solved[..., 2:],
    )
    return np.concatenate([curve_step, solved[..., 2:] - solved[..., :2] @ curve_step], 1)[..., 0]
