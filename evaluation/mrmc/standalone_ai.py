"""An algorithm on its own against the readers."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evaluation import truth
from evaluation.errors import InputError, NotEstimableError
from evaluation.mrmc.analysis import analyze
from evaluation.mrmc.catalogue import figure_of_merit
from evaluation.mrmc.reads import (
    IDENTIFIERS,
    Flags,
    Reads,
    names,
    numeric,
    ratings_in,
    refuse,
    with_columns,
)
from evaluation.mrmc.results import Analysis

STANDALONE = "standalone AI"


def standalone(
    frame: pd.DataFrame,
    ai: pd.DataFrame | str,
    fom: str = "auc",
    *,
    ai_threshold: float | None = None,
    **options: Any,
) -> dict[str, Analysis]:
    """For each arm, an analysis whose one difference is `STANDALONE` minus that arm's readers.

    `ai` is the name of a reader in `frame`, or a table with a row per case: `case`, `rating` and
    optionally `positive`, the AI's own call, which then replaces the threshold for it, as
    `ai_threshold` does. For AFROC, name a reader, whose marks are in `marks`. `options` are those
    of `analyze`.

    Each reader is paired with the AI on the cases that both rated, so split-plot and incomplete
    designs need nothing more. In a crossed one, this is Hillis's single-treatment test of the
    reader-minus-AI differences.
    """
    needs = figure_of_merit(fom).needs
    if needs == "seconds":
        raise NotEstimableError("A standalone AI has no reading time to compare.")
    frame = with_columns(frame, "reads", *IDENTIFIERS, "truth")
    if needs == "marks" and "rating" not in frame:
        frame = frame.assign(rating=0)
    # Before rows are copied, so that errors name the rows given.
    Reads.from_frame(frame, ranked=needs == "ranks")
    frame = frame.assign(**{column: names(frame[column]) for column in IDENTIFIERS})

    name = None if isinstance(ai, pd.DataFrame) else str(ai)
    if not isinstance(ai, pd.DataFrame):
        ai, frame = split_reader(frame, str(ai))
    ai = with_columns(ai, "AI’s results", "case", "rating")
    if needs == "marks" and name is None:
        raise InputError("To compare marks, give the AI as a reader and name it.")

    threshold = options.get("threshold") if needs == "threshold" else None
    if threshold is not None:
        ai = _on_readers_scale(ai, frame, threshold, ai_threshold)

    results = {}
    for arm, reads in frame.groupby("arm"):
        own = ai[ai["arm"] == arm] if name and (ai["arm"] == arm).any() else ai
        given = options | {"reference": arm}
        if needs == "marks" and options.get("marks") is not None:
            given["marks"] = _paired_marks(options["marks"], reads, own)
        results[str(arm)] = _compare(reads, _by_case(own), fom, given)
    return results


def split_reader(frame: pd.DataFrame, name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """That reader's rows, and the others'."""
    readers = names(frame["reader"])
    chosen = readers == name
    if not chosen.any():
        chosen = readers.str.casefold() == name.casefold()
    if chosen.all() or not chosen.any():
        raise InputError(f"The reads need a reader named “{name}”, and others to compare it with.")
    return frame[chosen], frame[~chosen]


def _on_readers_scale(
    ai: pd.DataFrame, reads: pd.DataFrame, threshold: float, ai_threshold: float | None
) -> pd.DataFrame:
    """The AI's results, rated so that the readers' threshold gives the AI's own calls."""
    own, theirs = (pd.Series(ratings_in(each, ranked=False)) for each in (ai, reads))
    if ai_threshold is not None:
        calls = np.where(own.isna(), np.nan, own >= ai_threshold)
    elif "positive" in ai:
        calls = numeric(ai, "positive", truth.parse)
    else:
        highest, readers_highest = (each[np.isfinite(each)].max() for each in (own, theirs))
        if highest < threshold or highest > 2 * abs(readers_highest):
            raise InputError("The AI’s ratings are on another scale. Give it its own threshold.")
        return ai
    return ai.assign(rating=threshold - 1 + calls)


def _by_case(ai: pd.DataFrame) -> pd.DataFrame:
    cases = names(ai["case"])
    refuse(ai, cases.duplicated(), "the AI has a second result for this case")
    return ai.filter(["rating", "birads_0"]).set_axis(cases)


def _compare(reads: pd.DataFrame, ai: pd.DataFrame, fom: str, options: dict[str, Any]) -> Analysis:
    columns = [*IDENTIFIERS, "truth"]
    copies = reads[columns].assign(arm=STANDALONE).join(ai, on="case")
    reads = reads.filter([*columns, "rating", "birads_0"])
    read, rated = _answered(reads), _answered(copies)
    both = read & rated
    if not both.any():
        raise NotEstimableError("The AI and the readers have no case in common.")
    analysis = analyze(pd.concat([copies[both], reads[both]]), fom, **options)
    left_out = {"Blank values": (~read).sum(), "Reads with no AI result": (read & ~rated).sum()}
    notes = [f"{what}, left out: {count}." for what, count in left_out.items() if count]
    return replace(analysis, notes=notes + analysis.notes)


def _answered(reads: pd.DataFrame) -> Flags:
    return ~np.isnan(ratings_in(reads, ranked=False))


def _paired_marks(marks: pd.DataFrame, reads: pd.DataFrame, ai: pd.DataFrame) -> pd.DataFrame:
    marks = with_columns(marks, "marks", *IDENTIFIERS)
    marks = marks.assign(**{column: names(marks[column]) for column in IDENTIFIERS})
    keys = list(IDENTIFIERS)
    own = marks.merge(ai[keys]).drop(columns="reader").assign(arm=STANDALONE)
    return pd.concat([marks.merge(reads[keys]), own.merge(reads[["reader", "case"]])])
