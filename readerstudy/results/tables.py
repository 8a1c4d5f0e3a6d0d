"""A study as tidy tables. Readers and patients appear only under pseudonyms."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import nan
from typing import Any

import pandas as pd

from readerstudy.ai.models import Prediction
from readerstudy.reading.enrolment import experience_group
from readerstudy.results import scoring
from readerstudy.results.codebook import read_columns
from readerstudy.results.outcomes import Outcome
from readerstudy.studies.models import Case, Membership
from readerstudy.studies.protocol import ASSISTED, Protocol

EXCLUDED = "excluded"
"""A column of `read_table`: why the plan leaves a row out, or empty."""


def reader_table(readers: Sequence[Membership]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "reader": each.pseudonym,
            "reader_site": each.site,
            "reader_experience": experience_group(each.experience),
            "speciality": each.experience.get("speciality", ""),
            "withdrawn": int(each.is_withdrawn),
        }
        for each in readers
    )


def case_table(protocol: Protocol, cases: Mapping[Case, Sequence[Prediction]]) -> pd.DataFrame:
    rows = [
        {
            "case": str(case),
            "side": case.side or "both",
            "stratum": str(protocol.strata[case.stratum]),
            "truth": int(case.malignant),
            "malignant_sides": "".join(side for side in case.sides if case.truth["sides"][side]),
            "located": int(bool(case.truth["lesions"])),
            "truth_corrected": int(bool(case.corrected_truth)),
            "case_excluded": int(case.is_excluded),
            **_ai_output(protocol, case, predictions),
        }
        for case, predictions in cases.items()
    ]
    table = pd.DataFrame(rows).astype(
        {"ai_score": float, "ai_positive": float, "ai_credited": float}
    )
    attributes = pd.DataFrame(case.attributes for case in cases).fillna("")
    kept = [name for name in protocol.disclosed_attributes if name in attributes]
    return table.join(attributes[[name for name in kept if name not in table]])


def _ai_output(protocol: Protocol, case: Case, predictions: Sequence[Prediction]) -> dict[str, Any]:
    """If it failed on one breast, the other's score is what readers saw."""
    made = [each for each in predictions if not each.failure]
    called = scoring.calls(protocol, case, {each.breast.side for each in made if each.positive})
    return {
        "ai_score": max((each.score or 0 for each in made), default=None),
        "ai_positive": called["positive"] if made else None,
        "ai_credited": called["credited"] if made else None,
        "ai_failed": int(len(made) < len(predictions) or not made),
    }


def read_table(
    protocol: Protocol,
    outcomes: Sequence[Outcome],
    cases: Mapping[int, Case],
    by_case: pd.DataFrame,
    by_reader: pd.DataFrame,
) -> pd.DataFrame:
    """A row for every assignment, with the columns of the codebook and `EXCLUDED`."""
    columns = list(read_columns(protocol))
    if protocol.is_sequential:
        outcomes = list(_with_unaided_interruptions(outcomes))
    rows = (_row(protocol, each, cases[each.case_id]) for each in outcomes)
    reads = pd.DataFrame([tuple(row.get(c, nan) for c in columns) for row in rows], columns=columns)
    numbers = ["rating", "positive", "credited", "interrupted", "display_passed"]
    reads = reads.astype({c: float for c in columns if c in numbers or c.endswith("seconds")})
    of_case = by_case.set_index("case").loc[reads["case"]].set_axis(reads.index)
    is_assisted = reads["arm"] == ASSISTED
    reads[["truth", "stratum"]] = of_case[["truth", "stratum"]]
    reads["ai_score"] = of_case["ai_score"].where(is_assisted)

    pairs = [reads["reader"], reads["case"]]
    if protocol.is_sequential:
        reads["added_seconds"] = reads["seconds"].where(is_assisted)
        unaided = reads["seconds"].where(~is_assisted).groupby(pairs).transform("max")
        reads["seconds"] = (reads["seconds"] + unaided.where(is_assisted, 0)).round(3)
    withdrawn = reads["reader"].isin(by_reader.loc[by_reader["withdrawn"] == 1, "reader"])
    is_missing = reads["rating"].isna()
    rules = {
        "case excluded": of_case["case_excluded"] == 1,
        "reader withdrawn": withdrawn & (is_missing | (protocol.withdrawn_readers == "exclude")),
        "the AI failed": (of_case["ai_failed"] == 1) & (not protocol.has_ai_arm),
        "pair missing": is_missing.groupby(pairs).transform("any")
        & ~is_missing
        & (protocol.missing_reads == "pairs"),
    }
    reads[EXCLUDED] = pd.Series("", reads.index).case_when([(v, k) for k, v in rules.items()])
    return reads


def _with_unaided_interruptions(outcomes: Sequence[Outcome]) -> Iterator[Outcome]:
    """An assisted read's time includes its unaided step, and so shares any doubt about that."""
    unaided = {(o.reader, o.case_id): o.interruptions for o in outcomes if o.arm != ASSISTED}
    for each in outcomes:
        earlier = unaided.get((each.reader, each.case_id), [])
        yield replace(each, interruptions=list(dict.fromkeys([*earlier, *each.interruptions])))


def event_table(outcomes: Sequence[Outcome], cases: Mapping[int, Case]) -> pd.DataFrame:
    rows = [
        (each.reader, each.arm, str(cases[each.case_id]), kind, at.isoformat())
        for each in outcomes
        for kind, at in each.events
    ]
    return pd.DataFrame(rows, columns=["reader", "arm", "case", "event", "at"])


def _row(protocol: Protocol, outcome: Outcome, case: Case) -> dict[str, Any]:
    row = {
        **{name: getattr(outcome, name) for name in outcome.__slots__},
        "case": str(case),
        "opened_at": outcome.opened_at and outcome.opened_at.isoformat(),
        "answered_at": outcome.answered_at and outcome.answered_at.isoformat(),
        "interruptions": " ".join(outcome.interruptions),
        "flags": " / ".join(outcome.flags),
    }
    if not outcome.values:
        return row | {"seconds": None}
    return {
        **row,
        **scoring.score(protocol, case, outcome.values),
        **{f"answer_{name}": value for name, value in outcome.values.items()},
        **{f"{name}_seconds": seconds for name, seconds in outcome.observed.items()},
        "interrupted": bool(outcome.interruptions) and protocol.interrupted_reads == "exclude",
        "screen": outcome.display and outcome.display.screen,
        "display_passed": outcome.display and outcome.display.passed,
    }
