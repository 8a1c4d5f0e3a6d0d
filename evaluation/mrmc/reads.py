"""A long table of reads, validated and laid out as arm × reader × case."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evaluation import birads, truth
from evaluation.errors import InputError

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]

MAX_CELLS = 50_000_000
MAX_ARMS, MAX_READERS = 30, 5000
IDENTIFIERS = ("reader", "arm", "case")


@dataclass(frozen=True)
class Reads:
    arms: list[str]
    readers: list[str]
    cases: pd.Index
    truth: Flags
    values: Floats
    """Indexed by arm, reader and case; NaN where there is no read, infinite for BI-RADS 0."""
    blank: int
    interrupted: Flags

    @classmethod
    def from_frame(
        cls, frame: pd.DataFrame, value_column: str = "rating", *, ranked: bool = True
    ) -> Self:
        """Errors name rows by the frame's index. Unless `ranked`, BI-RADS 0 is accepted."""
        frame = with_columns(frame, "reads", *IDENTIFIERS, "truth", value_column)
        if frame.empty:
            raise InputError("There are no reads.")
        arm, arms = _coded(frame, "arm")
        reader, readers = _coded(frame, "reader")
        case, cases = _coded(frame, "case")
        shape = (len(arms), len(readers), len(cases))
        if len(arms) > MAX_ARMS or len(readers) > MAX_READERS:
            raise InputError(
                f"There are {len(arms):,} arms and {len(readers):,} readers; the limits are "
                f"{MAX_ARMS} and {MAX_READERS:,}."
            )
        if np.prod(shape) > MAX_CELLS:
            raise InputError(f"Arms × readers × cases is above the limit of {MAX_CELLS:,}.")
        cell = (arm * shape[1] + reader) * shape[2] + case
        _refuse_duplicates(frame, cell)

        given = ratings_in(frame, ranked) if value_column == "rating" else _seconds(frame)
        values = np.full(shape, np.nan)
        values.ravel()[cell] = given
        interrupted = np.zeros(shape, dtype=bool)
        if "interrupted" in frame and value_column == "seconds":
            interrupted.ravel()[cell] = numeric(frame, "interrupted", truth.parse) == 1
        return cls(
            arms=[str(name) for name in arms],
            readers=[str(name) for name in readers],
            cases=cases,
            truth=_case_truth(frame, case, len(cases)),
            values=values,
            blank=int(np.isnan(given).sum()),
            interrupted=interrupted,
        )

    @property
    def present(self) -> Flags:
        return ~np.isnan(self.values)

    def of_cases(self, chosen: Flags) -> Self:
        return replace(
            self,
            cases=self.cases[chosen],
            truth=self.truth[chosen],
            values=self.values[..., chosen],
            interrupted=self.interrupted[..., chosen],
        )

    def with_last(self, arm: str) -> Self:
        """Move an arm to the end, where it is subtracted from the others."""
        if arm not in self.arms:
            raise InputError(f"No arm is named “{arm}”. The arms are: {', '.join(self.arms)}.")
        order = np.argsort([name == arm for name in self.arms], stable=True)
        return replace(
            self,
            arms=[self.arms[at] for at in order],
            values=self.values[order],
            interrupted=self.interrupted[order],
        )

    def without_interrupted(self) -> Self:
        """Drop interrupted reads with their pairs, so that the arms keep the same cases."""
        return replace(self, values=np.where(self.interrupted.any(axis=0), np.nan, self.values))


def with_columns(frame: pd.DataFrame, what: str, *columns: str) -> pd.DataFrame:
    """Require columns, accepting the other packages' words for an arm."""
    for synonym in ("modality", "treatment"):
        if "arm" not in frame and synonym in frame:
            frame = frame.rename(columns={synonym: "arm"})
    for column in columns:
        if column not in frame:
            raise InputError(f"The {what} have no “{column}” column.")
    return frame


def names(values: pd.Series | pd.Index) -> pd.Index:
    """Identifiers as text, so that 7, 7.0 and “7” meet across tables."""
    index = pd.Index(values)
    if index.dtype.kind == "f" and (index % 1 == 0).all():
        index = index.astype(int)
    return index.astype(str)


def numeric(
    frame: pd.DataFrame, column: str, parse: Callable[[str], float] | None = None
) -> Floats:
    """A column as finite floats, NaN where blank. `parse` reads it if it holds words."""
    try:
        values = frame[column].to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError):
        return _parsed(frame, column, parse or _number)
    refuse(frame, np.isinf(values), f"{column} is infinite")
    return values


def _parsed(frame: pd.DataFrame, column: str, parse: Callable[[str], float]) -> Floats:
    codes, spellings = pd.factorize(frame[column])
    parsed = np.full(len(spellings) + 1, np.nan)
    for code, text in enumerate(str(each).strip() for each in spellings):
        try:
            parsed[code] = parse(text) if text else np.nan
        except ValueError as problem:
            refuse(frame, codes == code, f"{column} “{text}” {problem}")
    return parsed[codes]


def birads_score(text: str) -> float:
    """Category 0 is infinite: a recall at every threshold, and no rank."""
    try:
        return birads.SCORES.get(birads.parse(text), np.inf)
    except ValueError:
        raise ValueError("is neither a number nor a BI-RADS category") from None


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ValueError("is not a number") from None


def refuse(frame: pd.DataFrame, wrong: Flags, problem: str) -> None:
    if wrong.any():
        raise InputError(f"Row {frame.index[wrong][0]}: {problem}.") from None


def ratings_in(frame: pd.DataFrame, ranked: bool) -> Floats:
    ratings = numeric(frame, "rating", birads_score)
    if "birads_0" in frame:
        ratings = np.where(numeric(frame, "birads_0", truth.parse) == 1, np.inf, ratings)
    if ranked:
        remedy = "Use another rating, say which category it ranks with, or analyse recalls"
        refuse(frame, np.isinf(ratings), f"the rating is BI-RADS 0, which has no rank. {remedy}")
    return ratings


def _seconds(frame: pd.DataFrame) -> Floats:
    seconds = numeric(frame, "seconds")
    untrusted = "interrupted" in frame and numeric(frame, "interrupted", truth.parse) == 1
    refuse(frame, (seconds < 0) & np.logical_not(untrusted), "the reading time is negative")
    return seconds


def _coded(frame: pd.DataFrame, column: str) -> tuple[Indices, pd.Index]:
    names = frame[column]
    # Sorted, so that results do not depend on the order of rows. Bare objects hash fastest.
    codes, found = pd.factorize(
        names.array if isinstance(names.dtype, pd.CategoricalDtype) else np.asarray(names),
        sort=True,
    )
    if codes.min() < 0:
        raise InputError(f"Row {frame.index[codes < 0][0]} has no {column}.")
    return codes, pd.Index(np.asarray(found))


def _refuse_duplicates(frame: pd.DataFrame, cell: Indices) -> None:
    counts = np.bincount(cell)
    if counts.max() > 1:
        first, second = frame.index[cell == counts.argmax()][:2]
        raise InputError(f"Rows {first} and {second} are the same reader, arm and case.")


def _case_truth(frame: pd.DataFrame, case: Indices, cases: int) -> Flags:
    given = numeric(frame, "truth", truth.parse)
    refuse(frame, (given != 0) & (given != 1), "truth must be 1 or 0")
    by_case = np.zeros(cases, dtype=bool)
    by_case[case] = given
    conflicts = by_case[case] != given
    if conflicts.any():
        at = conflicts.argmax()
        other = ((case == case[at]) & (given != given[at])).argmax()
        first, second = frame.index[sorted((at, other))]
        raise InputError(f"Rows {first} and {second} give one case two different truths.")
    return by_case
