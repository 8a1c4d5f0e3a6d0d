"""A study as tidy tables. Readers and patients appear only under pseudonyms."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from readerstudy.ai.models import Prediction
from readerstudy.reading.answers import answer_fields
from readerstudy.reading.clock import OBSERVED
from readerstudy.reading.enrolment import experience_group
from readerstudy.results import scoring
from readerstudy.results.outcomes import Outcome
from readerstudy.studies.models import Case, Membership
from readerstudy.studies.protocol import ASSISTED, Protocol
from readerstudy.studies.protocol.cases import ATTRIBUTES

_CODEBOOK = {
    "reader": "The reader’s pseudonym.",
    "arm": "assisted or unassisted. Against the AI alone, each read is paired with a row for it.",
    "case": "The case’s name in this study.",
    "truth": "1 if malignant, 0 if not, after any correction.",
    "rating": "The plan’s ROC rating. BI-RADS 4A, 4B and 4C are 4.1, 4.2 and 4.3. Blank if unread.",
    "birads": "The category that the reader chose; for an exam, its higher breast’s.",
    "positive": "1 if the read reached the plan’s threshold.",
    "credited": "As positive, but 0 for a cancer called on the wrong side where the plan says so.",
    "seconds": "From open to answer, less pauses, by the server’s clock. In a sequential design "
    "an assisted read includes its unaided step.",
    "added_seconds": "In a sequential design, the assisted step alone.",
    "interrupted": "1 if the plan leaves this read and its pair out of time. The rating counts.",
    "interruptions": "Why the time is in doubt: hidden, idle, connection, restart, paused, clock.",
    "paused_seconds": "Time spent paused.",
    "silent_seconds": "Time in which the server lost touch with the browser, or was restarting.",
    **{
        f"{name}_seconds": f"By the browser’s clock: time {what}."
        for name, what in OBSERVED.items()
    },
    "session": "1, or 2 after the washout.",
    "position": "Place in the reader’s schedule.",
    "opened_at": "When the case was first opened, in UTC.",
    "answered_at": "When the first answer arrived, in UTC.",
    "answers": "How many answers were stored: more than one if it was corrected or reopened.",
    "screen": "The display’s pixels at the latest display check.",
    "display_passed": "1 if that check was passed.",
    "stratum": "The stratum that the case was drawn from.",
    "ai_score": "The AI’s score, for an exam its higher breast’s. Blank if unassisted or failed.",
    "simulated": "1 if the reader is simulated.",
}
EXCLUDED = "excluded"
"""A column of `read_table`: why the plan leaves a row out, or empty."""


def codebook(protocol: Protocol) -> dict[str, str]:
    """The columns of the reads."""
    own = {
        f"answer_{name}": f"The reader’s answer to “{field.label}”."
        for name, field in answer_fields(protocol).items()
        if name != "birads"
    }
    return _CODEBOOK | own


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
    # A label sheet's other columns could identify a patient, so only those in use leave.
    in_use = {*protocol.subgroups, *(name for each in protocol.strata for name in each.where)}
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
    kept = [name for name in (*ATTRIBUTES, "age", *sorted(in_use)) if name in attributes]
    return table.join(attributes[[name for name in dict.fromkeys(kept) if name not in table]])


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
    columns = list(codebook(protocol))
    rows = [_row(protocol, each, cases[each.case_id]) for each in outcomes]
    reads = pd.DataFrame(rows, columns=columns)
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


def _row(protocol: Protocol, outcome: Outcome, case: Case) -> dict[str, Any]:
    row = {
        **vars(outcome),
        "case": str(case),
        "opened_at": outcome.opened_at and outcome.opened_at.isoformat(),
        "answered_at": outcome.answered_at and outcome.answered_at.isoformat(),
        "interruptions": " ".join(outcome.interruptions),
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
