"""A locked study as tidy tables. Readers and patients appear only under pseudonyms."""

import pandas as pd

from evaluation import birads
from readerstudy.reading.models import Answer
from readerstudy.studies.models import Assignment, Case, Study
from readerstudy.studies.protocol import ASSISTED

CODEBOOK = {
    "reader": "The reader’s pseudonym.",
    "arm": "assisted or unassisted.",
    "case": "The case’s name in this study.",
    "truth": "1 if malignant, 0 if not.",
    "rating": "BI-RADS as an ordered number: 4A, 4B and 4C are 4.1, 4.2 and 4.3. Blank if unread.",
    "birads": "The category that the reader chose.",
    "seconds": "From open to answer, less pauses, by the server’s clock.",
    "interrupted": "1 if the time cannot be trusted. The rating still counts.",
    "interruptions": "Why: hidden (tab), idle, connection, paused or clock.",
    "paused_seconds": "Time spent paused.",
    "session": "1, or 2 after the washout.",
    "position": "Place in the reader’s schedule.",
    "opened_at": "When the case was opened, in UTC.",
    "answered_at": "When the answer arrived, in UTC.",
    "stratum": "The stratum that the case was drawn from.",
    "ai_probability": "The probability shown, for an exam its higher breast’s. Blank if none was.",
    "simulated": "1 if the reader is simulated.",
}


def case_table(study: Study) -> pd.DataFrame:
    strata = study.protocol.strata
    cases = study.cases.prefetch_related("predictions")
    rows = [
        {
            "case": str(case),
            "side": case.side or "both",
            "stratum": str(strata[case.stratum]),
            "truth": int(case.malignant),
            **{
                name: case.attributes[name] for name in ("truth_source", "birads", "density", "age")
            },
            **_ai_output(case),
        }
        for case in cases
    ]
    table = pd.DataFrame(rows, index=[case.pk for case in cases])
    return table.astype({"ai_probability": float, "ai_positive": "Int64"})


def _ai_output(case: Case) -> dict[str, float | None]:
    predictions = case.predictions.all()
    if any(each.failure for each in predictions):
        return {"ai_probability": None, "ai_positive": None}
    return {
        "ai_probability": max(each.score or 0 for each in predictions),
        "ai_positive": int(any(each.positive for each in predictions)),
    }


def reads_table(study: Study, cases: pd.DataFrame) -> pd.DataFrame:
    """A row for every assignment, answered or not, with the columns of `CODEBOOK`."""
    schedule = Assignment.objects.filter(reader__study=study)
    reads = pd.DataFrame(
        schedule.values_list("pk", "reader__pseudonym", "arm", "case", "session", "position"),
        columns=["assignment", "reader", "arm", "case_id", "session", "position"],
    )
    timing = ["opened_at", "answered_at", "paused_seconds", "interruptions"]
    answers = pd.DataFrame(
        Answer.objects.filter(read__assignment__reader__study=study).values_list(
            "read__assignment", "birads", *(f"read__{name}" for name in timing)
        ),
        columns=["assignment", "birads", *timing],
    ).set_index("assignment")
    opened, answered = (pd.to_datetime(answers[name], utc=True) for name in timing[:2])
    answers = answers.assign(
        rating=answers["birads"].map(birads.SCORES).astype(float),
        seconds=(
            (answered - opened).dt.total_seconds() - answers["paused_seconds"].astype(float)
        ).round(3),
        interrupted=answers["interruptions"].map(bool).astype("Int64"),
        interruptions=answers["interruptions"].map(" ".join),
        opened_at=opened.map(pd.Timestamp.isoformat),
        answered_at=answered.map(pd.Timestamp.isoformat),
    )
    reads = reads.join(answers, on="assignment")
    reads = reads.join(cases[["case", "truth", "stratum", "ai_probability"]], on="case_id")
    reads["ai_probability"] = reads["ai_probability"].where(reads["arm"] == ASSISTED)
    reads["simulated"] = int(study.is_simulated)
    return reads[list(CODEBOOK)]
