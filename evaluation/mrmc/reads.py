"""A long table of reads, validated and laid out as arm × reader × case."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evaluation.errors import InputError

MAX_CELLS = 50_000_000


@dataclass(frozen=True)
class Reads:
    arms: list[str]
    readers: list[str]
    truth: NDArray[np.bool_]
    values: NDArray[np.float64]
    """Indexed by arm, reader and case; NaN where there is no read."""
    blank: int
    interrupted: NDArray[np.bool_]

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, value_column: str) -> Self:
        """Errors name rows by the frame's index."""
        for column in ("reader", "arm", "case", "truth", value_column):
            if column not in frame:
                raise InputError(f"The reads have no “{column}” column.")
        if frame.empty:
            raise InputError("There are no reads.")
        arm, arms = _coded(frame, "arm")
        reader, readers = _coded(frame, "reader")
        case, cases = _coded(frame, "case")
        shape = (len(arms), len(readers), len(cases))
        if np.prod(shape) > MAX_CELLS:
            raise InputError(f"Arms × readers × cases is above the limit of {MAX_CELLS:,}.")
        cell = np.ravel_multi_index((arm, reader, case), shape)
        _refuse_duplicates(frame, cell)

        given = _numeric(frame, value_column)
        values = np.full(shape, np.nan)
        values.ravel()[cell] = given
        interrupted = np.zeros(shape, dtype=bool)
        if "interrupted" in frame:
            interrupted.ravel()[cell] = _numeric(frame, "interrupted") == 1
        return cls(
            arms=[str(name) for name in arms],
            readers=[str(name) for name in readers],
            truth=_case_truth(frame, case, len(cases)),
            values=values,
            blank=int(np.isnan(given).sum()),
            interrupted=interrupted,
        )

    @property
    def present(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.values)

    def of_cases(self, chosen: NDArray[np.bool_]) -> Self:
        return replace(
            self,
            truth=self.truth[chosen],
            values=self.values[..., chosen],
            interrupted=self.interrupted[..., chosen],
        )

    def without_interrupted(self) -> Self:
        """Drop interrupted reads with their pairs, so that the arms keep the same cases."""
        return replace(self, values=np.where(self.interrupted.any(axis=0), np.nan, self.values))

    @property
    def design(self) -> str:
        present = self.present
        if present.all():
            return "fully crossed"
        if len(self.arms) > 1 and present.any(axis=1).sum(axis=0).max() == 1:
            return "cases nested in arm"
        if len(self.readers) > 1 and present.any(axis=0).sum(axis=0).max() == 1:
            return "cases nested in reader"
        return "partly crossed"


def _coded(frame: pd.DataFrame, column: str) -> tuple[NDArray[np.intp], NDArray]:
    # Sorted, so that results do not depend on the order of rows.
    codes, names = pd.factorize(np.asarray(frame[column]), sort=True)
    if codes.min() < 0:
        raise InputError(f"Row {frame.index[codes < 0][0]} has no {column}.")
    return codes, names


def _numeric(frame: pd.DataFrame, column: str) -> NDArray[np.float64]:
    try:
        values = frame[column].to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError):
        raise InputError(f"The “{column}” column must hold numbers.") from None
    if np.isinf(values).any():
        raise InputError(f"Row {frame.index[np.isinf(values).argmax()]}: {column} is infinite.")
    return values


def _refuse_duplicates(frame: pd.DataFrame, cell: NDArray[np.intp]) -> None:
    counts = np.bincount(cell)
    if counts.max() > 1:
        first, second = frame.index[cell == counts.argmax()][:2]
        raise InputError(f"Rows {first} and {second} are the same reader, arm and case.")


def _case_truth(frame: pd.DataFrame, case: NDArray[np.intp], cases: int) -> NDArray[np.bool_]:
    given = _numeric(frame, "truth")
    invalid = (given != 0) & (given != 1)
    if invalid.any():
        raise InputError(f"Row {frame.index[invalid.argmax()]}: truth must be 1 or 0.")
    truth = np.zeros(cases, dtype=bool)
    truth[case] = given
    conflicts = truth[case] != given
    if conflicts.any():
        at = conflicts.argmax()
        other = ((case == case[at]) & (given != given[at])).argmax()
        first, second = frame.index[sorted((at, other))]
        raise InputError(f"Rows {first} and {second} give one case two different truths.")
    return truth
