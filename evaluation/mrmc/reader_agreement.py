"""How well readers agree with each other, in each arm."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtri

from evaluation.estimates import NO_VARIATION, Estimate, describe
from evaluation.mrmc.merit import ratio
from evaluation.mrmc.reads import Flags, Floats, Reads

MAX_READERS = 1000


@dataclass(frozen=True)
class Agreement:
    """Where a statistic is None, `notes` says why."""

    fleiss_kappa: float | None
    light_kappa: float | None
    icc: Estimate | None
    """ICC(A,1) of the ratings: two-way, absolute agreement, one reader."""
    notes: list[str]

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {"icc": self.icc and self.icc.as_dict()}

    def __str__(self) -> str:
        kappas = {"Fleiss’s kappa": self.fleiss_kappa, "Light’s kappa": self.light_kappa}
        parts = [f"{name} {value:.4f}." for name, value in kappas.items() if value is not None]
        parts += [f"ICC {describe(self.icc)}."] if self.icc else []
        return " ".join(parts + self.notes)


def agreement(
    frame: pd.DataFrame, threshold: float | None = None, alpha: float = 0.05
) -> dict[str, Agreement]:
    """By arm: kappas of the calls at `threshold`, and the intraclass correlation of the ratings.

    The kappas use every case that two readers share. The ICC uses the cases that all of the arm's
    readers read, and takes ratings as an interval scale.
    """
    reads = Reads.from_frame(frame, ranked=False)
    return {
        arm: _of_arm(ratings[present.any(axis=1)][:, present.sum(axis=0) > 1], threshold, alpha)
        for arm, ratings, present in zip(reads.arms, reads.values, reads.present, strict=True)
    }


def _of_arm(ratings: Floats, threshold: float | None, alpha: float) -> Agreement:
    if ratings.shape[1] < 2:
        return Agreement(None, None, None, ["Agreement needs two cases that two readers share."])
    if len(ratings) > MAX_READERS:
        return Agreement(None, None, None, [f"Agreement is limited to {MAX_READERS:,} readers."])
    present, notes = ~np.isnan(ratings), []
    fleiss = light = None
    if threshold is None:
        notes.append("Kappa needs a threshold for a positive read.")
    else:
        fleiss, light = (kappa(ratings >= threshold, present) for kappa in (_fleiss, _light))
        if fleiss is None or light is None:
            notes.append("Kappa is undefined, because every call is the same.")

    complete = ratings[:, np.isfinite(ratings).all(axis=0)]
    icc = _icc(complete, alpha) if complete.shape[1] > 1 else None
    if icc is None:
        notes.append("The ICC needs ratings that vary, on two cases that every reader ranked.")
    elif complete.shape != ratings.shape:
        notes.append(f"The ICC rests on the {complete.shape[1]} cases that every reader ranked.")
    return Agreement(fleiss, light, icc, notes)


def _fleiss(positive: Flags, present: Flags) -> float | None:
    """Fleiss (Psychol Bull 1971), with each case weighing equally however many read it."""
    readers, calls = present.sum(axis=0), positive.sum(axis=0)
    share = (calls / readers).mean()
    discord = (calls * (readers - calls) / (readers * (readers - 1))).mean()
    return float(1 - discord / (share * (1 - share))) if 0 < share < 1 else None


def _light(positive: Flags, present: Flags) -> float | None:
    """The mean of Cohen's kappa over the pairs of readers for whom it is defined."""
    yes, read = positive.astype(float), present.astype(float)
    shared, calls = read @ read.T, yes @ read.T
    discord = calls + calls.T - 2 * yes @ yes.T
    by_chance = calls * (shared - calls.T) + calls.T * (shared - calls)
    kappas = (1 - ratio(shared * discord, by_chance))[np.triu_indices(len(read), 1)]
    return None if np.isnan(kappas).all() else float(np.nanmean(kappas))


def _icc(ratings: Floats, alpha: float) -> Estimate | None:
    """With the interval of McGraw and Wong (Psychol Methods 1996)."""
    k, n = ratings.shape
    cases = k * ratings.mean(axis=0).var(ddof=1)
    readers = n * ratings.mean(axis=1).var(ddof=1)
    residuals = ratings - ratings.mean(axis=0)
    residuals -= residuals.mean(axis=1, keepdims=True)
    error = np.square(residuals).sum() / ((n - 1) * (k - 1))
    disagreement = k * readers + (k * n - k - n) * error

    def correlation(f: float) -> float:
        return float(n * (cases * f - error) / (disagreement + n * cases * f))

    if np.ptp(ratings) == 0 or not disagreement + cases:
        return None
    icc = correlation(1)
    if icc > 1 - 1e-12 or not cases:
        return Estimate(icc, reason=NO_VARIATION)
    weight = k * icc / (n * (1 - icc))
    parts = np.array([weight * readers, (1 + weight * (n - 1)) * error])
    df = parts.sum() ** 2 / (parts**2 / [k - 1, (n - 1) * (k - 1)]).sum()
    if df < 0.1:
        return Estimate(icc, reason="The cases differ too little to base it on.")
    low, high = (correlation(fdtri(df, n - 1, tail)) for tail in (alpha / 2, 1 - alpha / 2))
    return Estimate(icc, ci_low=low, ci_high=high)
