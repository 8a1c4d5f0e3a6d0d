"""One entry point from a long table to arm means and differences."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from evaluation.errors import InputError, NotEstimableError
from evaluation.estimates import Estimate, format_p, student_t
from evaluation.mrmc.merit import FIGURES_OF_MERIT, Floats, measure
from evaluation.mrmc.obuchowski_rockette import (
    INFERENCES,
    Covariances,
    difference_error,
    mean_error,
)
from evaluation.mrmc.paired import PairedTest, paired_t_test
from evaluation.mrmc.reads import Reads


@dataclass(frozen=True)
class Difference:
    """Arm `a` minus arm `b`."""

    a: str
    b: str
    test: Estimate
    paired: PairedTest | None

    def as_dict(self) -> dict[str, Any]:
        paired = self.paired.as_dict() if self.paired else None
        return {"a": self.a, "b": self.b, **self.test.as_dict(), "paired_t_test": paired}


@dataclass(frozen=True)
class Analysis:
    fom: str
    inference: str
    design: str
    cases: int
    by_reader: dict[str, dict[str, float]]
    """Each reader's figure of merit in each arm."""
    means: dict[str, Estimate]
    differences: list[Difference]
    notes: list[str]

    @property
    def label(self) -> str:
        return FIGURES_OF_MERIT[self.fom].label

    def as_dict(self) -> dict[str, Any]:
        return {
            "fom": self.fom,
            "method": "or",
            "covariance": "jackknife",
            "inference": self.inference,
            "design": self.design,
            "cases": self.cases,
            "by_reader": self.by_reader,
            "means": {arm: mean.as_dict() for arm, mean in self.means.items()},
            "differences": [difference.as_dict() for difference in self.differences],
            "notes": self.notes,
        }

    def __str__(self) -> str:
        lines = [
            f"{self.label}: Obuchowski-Rockette, jackknife, {INFERENCES[self.inference]}",
            f"{len(self.by_reader)} readers, {self.cases} cases, {self.design}",
            *(f"  {arm}: {_describe(mean)}" for arm, mean in self.means.items()),
            *(f"  {each.a} minus {each.b}: {_describe(each.test)}" for each in self.differences),
        ]
        return "\n".join(lines + self.notes)


def _describe(result: Estimate) -> str:
    if result.reason:
        return f"{result.estimate:.4f} (no interval: {result.reason})"
    text = f"{result.estimate:.4f} ({result.ci_low:.4f} to {result.ci_high:.4f})"
    return text if result.p is None else f"{text}, p {format_p(result.p)}"


def analyze(
    frame: pd.DataFrame,
    fom: str = "auc",
    *,
    threshold: float | None = None,
    inference: str = "rrrc",
    alpha: float = 0.05,
) -> Analysis:
    """Compare arms by the Obuchowski-Rockette method with jackknife covariances.

    `frame` has one row per read: `reader`, `arm`, `case`, `truth` (1 or 0), and `rating` or, for
    time, `seconds` and optionally `interrupted`. A read is positive at `rating >= threshold`.
    """
    if fom not in FIGURES_OF_MERIT:
        raise InputError(f"The figure of merit must be one of: {', '.join(FIGURES_OF_MERIT)}.")
    if inference not in INFERENCES:
        raise InputError(f"The inference must be one of: {', '.join(INFERENCES)}.")
    if not 0 < alpha < 1:
        raise InputError("Alpha must lie between 0 and 1.")
    if threshold is not None and not np.isfinite(threshold):
        raise InputError("The threshold must be a finite number.")
    figure = FIGURES_OF_MERIT[fom]
    reads = Reads.from_frame(frame, figure.column)
    merit = measure(reads, fom, threshold)

    usable = merit.usable_readers
    if not usable.any():
        arms = ", ".join(reads.arms)
        raise NotEstimableError(
            f"No reader has the reads that {figure.label} needs in every arm ({arms})."
        )
    values, shifts = merit.values[:, usable], merit.shifts[:, usable]
    readers = [name for name, kept in zip(reads.readers, usable, strict=True) if kept]
    tests = _Tests(values, shifts, inference, alpha)

    return Analysis(
        fom=fom,
        inference=inference,
        design=reads.design,
        cases=shifts.shape[-1],
        by_reader={
            reader: dict(zip(reads.arms, column.tolist(), strict=True))
            for reader, column in zip(readers, values.T, strict=True)
        },
        means={arm: tests.mean(at, clip=figure.is_proportion) for at, arm in enumerate(reads.arms)},
        differences=[
            Difference(reads.arms[a], reads.arms[b], tests.difference(a, b), tests.paired(a, b))
            for a, b in combinations(range(len(reads.arms)), 2)
        ],
        notes=_notes(reads, readers, fom),
    )


@dataclass(frozen=True)
class _Tests:
    values: Floats
    shifts: Floats
    inference: str
    alpha: float

    def mean(self, arm: int, clip: bool) -> Estimate:
        estimate = float(self.values[arm].mean())
        if reason := self._obstacle(self.shifts[arm]):
            return Estimate(estimate, reason=reason)
        covariances = Covariances.from_jackknife(self.shifts[arm : arm + 1])
        error = mean_error(self.values[arm], covariances, self.inference)
        # A test of the mean against zero would mean nothing.
        result = replace(student_t(estimate, *error, self.alpha), p=None)
        if not clip or result.ci_low is None or result.ci_high is None:
            return result
        return replace(result, ci_low=max(result.ci_low, 0.0), ci_high=min(result.ci_high, 1.0))

    def difference(self, a: int, b: int) -> Estimate:
        estimate = float(self.values[a].mean() - self.values[b].mean())
        if reason := self._obstacle(self.shifts):
            return Estimate(estimate, reason=reason)
        covariances = Covariances.from_jackknife(self.shifts)
        error = difference_error(self.values, covariances, self.inference)
        return student_t(estimate, *error, self.alpha)

    def paired(self, a: int, b: int) -> PairedTest | None:
        if self.values.shape[1] < 2:
            return None
        return paired_t_test(self.values[a], self.values[b], self.alpha)

    def _obstacle(self, shifts: Floats) -> str | None:
        if self.inference != "frrc" and self.values.shape[1] < 2:
            return "One reader cannot show how readers vary."
        if self.inference != "rrfc" and np.isnan(shifts).any():
            return "A reader's result rests on a single case of its kind."
        return None


def _notes(reads: Reads, readers: list[str], fom: str) -> list[str]:
    notes = []
    if reads.blank:
        notes.append(f"Blank values, treated as missing reads: {reads.blank}.")
    if left_out := [name for name in reads.readers if name not in readers]:
        notes.append(f"Left out for too few reads in some arm: {', '.join(left_out)}.")
    if fom == "time" and reads.interrupted.any():
        dropped = (reads.present & ~reads.without_interrupted().present).sum(axis=(1, 2))
        counts = ", ".join(f"{n} in {arm}" for arm, n in zip(reads.arms, dropped, strict=True))
        notes.append(f"Interrupted reads and their pairs, left out of time: {counts}.")
    return notes
