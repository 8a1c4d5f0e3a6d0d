"""One entry point from a long table to arm means and differences."""

import math

import pandas as pd

from evaluation.errors import InputError
from evaluation.mrmc import catalogue, remarks
from evaluation.mrmc.catalogue import AT_A_SPECIFICITY, figure_of_merit
from evaluation.mrmc.checks import require_choice, require_test
from evaluation.mrmc.contrasts import Contrasts
from evaluation.mrmc.methods import COVARIANCES, METHODS, Fitter
from evaluation.mrmc.obuchowski_rockette import INFERENCES
from evaluation.mrmc.reads import Reads
from evaluation.mrmc.results import Analysis

DEFAULT_SPECIFICITY = 0.8


def analyze(
    frame: pd.DataFrame,
    fom: str = "auc",
    *,
    threshold: float | None = None,
    specificity: float = DEFAULT_SPECIFICITY,
    method: str = "or",
    covariance: str | None = None,
    inference: str = "rrrc",
    margin: float | None = None,
    reference: str | None = None,
    alpha: float = 0.05,
    marks: pd.DataFrame | None = None,
    lesions: pd.DataFrame | None = None,
) -> Analysis:
    """Compare arms on one of `FIGURES_OF_MERIT`, by one of `METHODS`.

    `frame` has a row per read: `reader`, `arm`, `case`, `truth`, and `rating` or, for time,
    `seconds` and optionally `interrupted`. A blank value is a missing read. A read is positive at
    `rating >= threshold`, or where an optional `birads_0` column is 1. `specificity` is where
    `sensitivity_at_specificity` is read off, and where `partial_auc` starts.

    Differences run in sorted order of the arms, except that `reference` comes last. With a
    `margin`, each also tests that `a` is no worse than `b` by that much, in the figure's units; for
    `log_time`, 0.1 allows 10% longer. `covariance` defaults to the method's own.

    `afroc` and `wafroc` need two more tables, and `frame` then says only who read what:

    - `lesions` has a row per lesion: `case`, `lesion` (any name but 0) and optionally `weight`,
      equal within a case by default. A cancer with no lesion is left out, with a note.
    - `marks` has a row per mark: `reader`, `arm`, `case`, `rating`, and the `lesion` that it hit,
      or 0 or blank for none. Of several marks on one lesion the highest counts.

    Raises `NotEstimableError` where valid data are too few, and `InputError` for the rest.
    """
    covariance = covariance or ("unbiased" if method == "ustat" else "jackknife")
    figure = figure_of_merit(fom)
    require_choice("method", method, METHODS)
    require_choice("covariance", covariance, COVARIANCES)
    require_choice("inference", inference, INFERENCES)
    require_test(alpha, margin, of_proportion=fom != "time")
    if not 0 <= specificity < 1:
        raise InputError("The specificity must be at least 0 and below 1.")
    if threshold is not None and not math.isfinite(threshold):
        raise InputError("The threshold must be a finite number.")

    if figure.needs == "marks" and "rating" not in frame:
        frame = frame.assign(rating=0)
    reads = Reads.from_frame(frame, figure.column, ranked=figure.needs == "ranks")
    if reference is not None:
        reads = reads.with_last(str(reference))
    measured = {
        "ranks": lambda: catalogue.measure_ranks(reads, fom, specificity),
        "threshold": lambda: catalogue.measure_calls(reads, fom, threshold),
        "seconds": lambda: catalogue.measure_time(reads, fom),
        "marks": lambda: catalogue.measure_marks(reads, fom, marks, lesions),
    }[figure.needs]()

    fitter = Fitter(measured, fom, inference)
    fit = fitter.fit(method, covariance)
    contrasts = Contrasts(fit, measured, fom, alpha, margin)
    differences = [contrasts.difference(a, b) for a, b in contrasts.pairs]
    truth = measured.reads.truth[measured.reads.present[fit.used].any(axis=0)]
    disagreements = remarks.disagreements(fitter, contrasts, (method, covariance), differences)
    return Analysis(
        fom=fom,
        method=method,
        covariance=covariance,
        inference=inference,
        alpha=alpha,
        threshold=threshold if figure.needs == "threshold" else None,
        specificity=specificity if fom in AT_A_SPECIFICITY else None,
        design=fitter.design.name,
        cases=len(truth),
        diseased=int(truth.sum()),
        reader_estimates=contrasts.reader_estimates(),
        means=contrasts.means(clip=method == "or"),
        differences=differences,
        overall_test=fit.overall_test(),
        mean_squares=_finite(fit.mean_squares()),
        variance_components=_finite(fit.components()),
        notes=remarks.omissions(reads, fit.used) + measured.notes + disagreements,
        disagreements=disagreements,
        cautions=remarks.cautions(fom, fit.used, truth),
    )


def _finite(values: dict[str, float]) -> dict[str, float]:
    return {name: value for name, value in values.items() if math.isfinite(value)}
