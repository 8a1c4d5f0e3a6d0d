"""What a reader of the result should also know."""

from dataclasses import replace

import numpy as np

from evaluation.errors import InputError
from evaluation.estimates import format_p
from evaluation.mrmc.contrasts import Contrasts
from evaluation.mrmc.methods import Fitter
from evaluation.mrmc.reads import Flags, Reads
from evaluation.mrmc.results import Difference
from evaluation.mrmc.ustatistics import UStatistics, successes_in

ENOUGH_READERS = 6
ENOUGH_CASES = 80
CROSS_CHECK_SUCCESSES = 10_000_000
"""Above this, the unbiased methods would take longer than the analysis that they check."""
CROSS_CHECK_READS = 100_000

_ALTERNATIVES = {
    ("or", "jackknife"): "Obuchowski-Rockette with the jackknife",
    ("or", "delong"): "Obuchowski-Rockette with DeLong’s covariance",
    ("or", "unbiased"): "Obuchowski-Rockette with the unbiased covariance",
    ("dbm", "jackknife"): "Dorfman-Berbaum-Metz",
    ("ustat", "unbiased"): "U-statistics",
}


def omissions(reads: Reads, used: Flags) -> list[str]:
    notes = []
    if reads.blank:
        notes.append(f"Blank values, treated as missing reads: {reads.blank}.")
    if left_out := [
        name for name, kept in zip(reads.readers, used.max(axis=0), strict=True) if not kept
    ]:
        notes.append(f"Left out for too few reads in some arm: {', '.join(left_out)}.")
    return notes


def cautions(fom: str, used: Flags, truth: Flags) -> list[str]:
    found = []
    classes = np.unique_counts(truth).counts if "time" not in fom else np.array([len(truth)])
    if used.sum(axis=1).min() < ENOUGH_READERS or classes.min() < ENOUGH_CASES:
        found.append(
            f"With fewer than {ENOUGH_READERS} readers or {ENOUGH_CASES} cases of a class, "
            "intervals and p-values are only approximate."
        )
    if fom in ("accuracy", "ppv", "npv", "recall_rate"):
        found.append(
            f"This figure holds only where {truth.mean():.0%} of cases are diseased, as here."
        )
    return found


def disagreements(
    fitter: Fitter, contrasts: Contrasts, chosen: tuple[str, str], differences: list[Difference]
) -> list[str]:
    """Where another method would cross alpha, say so and why."""
    alpha, notes = contrasts.alpha, []
    others = _other_methods(fitter, contrasts, chosen) if differences else {}
    for pair, ours in zip(contrasts.pairs, differences, strict=True):
        subject = f"{ours.a} minus {ours.b}"
        for name, other in others.items():
            theirs = other.test(*pair)
            pooling_differs = len(differences) > 1 and any(
                isinstance(each.fit, UStatistics) for each in (contrasts, other)
            )
            if _differ(ours.claim_p, theirs.claim_p, alpha):
                notes.append(
                    f"Methods disagree on {subject}: {_verdict(ours, alpha)} here, and "
                    f"{_verdict(theirs, alpha)} by {name}. "
                    f"{_cause(ours, theirs, pooling_differs)} Report the method that was planned."
                )
        paired_p = ours.paired.difference.p if ours.paired else None
        if paired_p is not None and _differ(ours.test.p, paired_p, alpha):
            notes.append(
                f"The paired t-test disagrees on {subject} (p {format_p(paired_p)}). It takes its "
                "error from these two arms’ readers alone, so it holds for these cases only."
            )
    return notes


def _other_methods(
    fitter: Fitter, contrasts: Contrasts, chosen: tuple[str, str]
) -> dict[str, Contrasts]:
    reads = fitter.measured.reads
    if successes_in(reads) > CROSS_CHECK_SUCCESSES or reads.values.size > CROSS_CHECK_READS:
        return {}
    others = {}
    for method, name in _ALTERNATIVES.items():
        # Unless readers are fixed, DBM is the jackknife OR test under another name.
        if method != chosen and (method[0] != "dbm" or fitter.inference == "frrc"):
            try:
                others[name] = replace(contrasts, fit=fitter.fit(*method))
            except InputError:
                continue
    return others


def _differ(p: float | None, other: float | None, alpha: float) -> bool:
    return p is not None and other is not None and (p < alpha) != (other < alpha)


def _verdict(difference: Difference, alpha: float) -> str:
    if test := difference.non_inferiority:
        shown = "shown" if test.shown else "not shown"
        return f"non-inferiority is {shown} (one-sided p {format_p(test.p)})"
    p = difference.test.p or 0
    return f"{'significant' if p < alpha else 'not significant'} (p {format_p(p)})"


def _cause(ours: Difference, theirs: Difference, pooling_differs: bool) -> str:
    one, other = ours.test, theirs.test
    if not np.isclose(one.estimate, other.estimate):
        return (
            f"Its estimate is {other.estimate:z.4f}, because U-statistics weigh readers by their "
            "reads and keep those who skipped an arm."
        )
    if not np.isclose(one.se or 0, other.se or 0, rtol=0.02, atol=0):
        cause = (
            "U-statistics take it from this pair of arms alone, and the others from all arms"
            if pooling_differs
            else "they treat small-sample bias and negative variance components differently"
        )
        return f"Its standard error is {other.se:.3g} against {one.se:.3g}: {cause}."
    return "They differ in degrees of freedom, and hardly at all in standard error."
