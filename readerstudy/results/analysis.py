"""A study's results, computed once for the page, the API and every export."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from evaluation import metrics, mrmc
from evaluation.errors import NotEstimableError
from readerstudy.reading.monitoring import is_rushed
from readerstudy.results import exploration
from readerstudy.results.endpoints import Endpoint, analyse
from readerstudy.results.questionnaires import SurveyResult, survey_results
from readerstudy.results.record import Record, stored_record
from readerstudy.results.tables import EXCLUDED
from readerstudy.studies.design_check import cautions
from readerstudy.studies.models import Study
from readerstudy.studies.protocol import Protocol

_ALWAYS = ("auc", "sensitivity", "specificity", "accuracy", "recall_rate", "ppv", "npv")


@dataclass(frozen=True)
class Results:
    record: Record
    planned: list[Endpoint]
    """The primary endpoint first."""
    decisions: dict[str, mrmc.Decision]
    """For each planned endpoint, after control of multiplicity."""
    exploratory: list[Endpoint]
    readers_alone: list[Endpoint]
    """With no assisted arm: the figures that the AI alone has nothing to set against."""
    times: list[Endpoint]
    """Reading time under each treatment of interrupted reads, and as a ratio."""
    standalone: metrics.Performance | None
    against_ai: list[tuple[str, Endpoint]]
    subgroups: list[Endpoint]
    sessions: list[Endpoint]
    by_session: list[Endpoint]
    by_order: pd.DataFrame
    reliance: pd.DataFrame
    agreement: dict[str, mrmc.Agreement]
    surveys: list[SurveyResult]
    cautions: list[str]

    @property
    def primary(self) -> Endpoint:
        return self.planned[0]

    @property
    def endpoints(self) -> dict[str, Endpoint]:
        return {each.fom: each for each in (*self.planned, *self.exploratory)}

    @property
    def counts(self) -> dict[str, int]:
        everything, reads = self.record.all_reads, self.record.reads
        made, analysed = reads.dropna(subset="rating"), self.record.analysed_cases
        return {
            "readers": made["reader"].nunique(),
            "cases": len(analysed),
            "malignant": int(analysed["truth"].sum()),
            "reads": len(made),
            "missing": len(reads) - len(made),
            "excluded": int((everything[EXCLUDED] != "").sum()),
            "corrected": int((made["answers"] > 1).sum()),
            "interrupted": int((made["interruptions"] != "").sum()),
        }

    def as_dict(self) -> dict[str, Any]:
        study, primary = self.record.study, self.primary.difference
        return {
            "study": study.name,
            "state": study.state,
            "simulated": self.record.is_simulated,
            "protocol": study.protocol_json,
            "launch_fingerprint": study.launch_fingerprint,
            "answers_fingerprint": study.answers_fingerprint,
            "counts": self.counts,
            "primary": primary.as_dict() if primary else {"reason": self.primary.reason},
            "decisions": {fom: asdict(each) for fom, each in self.decisions.items()},
            "endpoints": {fom: each.as_dict() for fom, each in self.endpoints.items()},
            "readers_alone": {each.fom: each.as_dict() for each in self.readers_alone},
            "times": _by_label(self.times),
            "standalone_ai": self.standalone and asdict(self.standalone),
            "ai_against_readers": [
                {"arm": arm, "fom": each.fom, **each.as_dict()} for arm, each in self.against_ai
            ],
            "subgroups": _by_label(self.subgroups),
            "second_session_minus_first": _by_label(self.sessions),
            "by_session": _by_label(self.by_session),
            "by_order": records(self.by_order),
            "reliance": records(self.reliance),
            "agreement": {arm: each.as_dict() for arm, each in self.agreement.items()},
            "surveys": [each.as_dict() for each in self.surveys],
            "deviations": [
                {
                    "at": each.at.isoformat(),
                    "kind": each.kind,
                    "what": each.summary,
                    "why": each.reason,
                }
                for each in self.record.deviations
            ],
            "cautions": self.cautions,
        }


def records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """Rows that JSON can hold: None in place of NaN."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _by_label(endpoints: list[Endpoint]) -> dict[str, Any]:
    return {each.label: each.as_dict() for each in endpoints}


def compute_results(study: Study) -> Results:
    return results_of(stored_record(study))


def results_of(record: Record) -> Results:
    protocol = record.protocol
    has_arms, is_crossover = protocol.has_ai_arm, protocol.design == "crossover"
    planned = [
        analyse(record, fom, margin=protocol.margin if fom == protocol.primary_endpoint else None)
        for fom in protocol.endpoints
    ]
    of_readers = ["time", *["wafroc"] * ("marks" in protocol.asks)]
    others = [*_ALWAYS, *of_readers * has_arms]
    return Results(
        record=record,
        planned=planned,
        decisions=_decide(planned, protocol),
        exploratory=[analyse(record, fom) for fom in others if fom not in protocol.endpoints],
        readers_alone=[
            analyse(record, fom, reads=record.reads, arms=1) for fom in of_readers * (not has_arms)
        ],
        times=_times(record) if has_arms else [],
        standalone=_standalone(record),
        against_ai=list(exploration.against_the_ai(record)) if has_arms else [],
        subgroups=list(exploration.subgroups(record)),
        sessions=list(exploration.session_effects(record)) if is_crossover else [],
        by_session=list(exploration.effects_by_session(record)) if is_crossover else [],
        by_order=exploration.by_order(record),
        reliance=exploration.reliance(record),
        agreement=exploration.agreement(record),
        surveys=survey_results(record),
        cautions=[*cautions(record.study), *_conduct(record)],
    )


def _decide(planned: list[Endpoint], protocol: Protocol) -> dict[str, mrmc.Decision]:
    p_values = {each.fom: each.difference.claim_p if each.difference else None for each in planned}
    if protocol.multiplicity == "holm":
        return mrmc.holm(p_values, protocol.alpha)
    unfavourable = [each.fom for each in planned if each.is_unfavourable]
    return mrmc.fixed_sequence(p_values, protocol.alpha, unfavourable)


def _conduct(record: Record) -> Iterator[str]:
    """How the reading went, where a reviewer would want to know. Those reads still count."""
    protocol, made = record.protocol, record.reads.dropna(subset="rating")
    timed = zip(made["arm"], made["seconds"], strict=True)
    if rushed := sum(is_rushed(protocol, arm, seconds) for arm, seconds in timed):
        yield f"Of {len(made):,} reads, {rushed:,} took under {protocol.rushed_seconds} s."
    if failed := int((made["display_passed"] == 0).sum()):
        yield f"Of {len(made):,} reads, {failed:,} followed a failed check of the display."


def _times(record: Record) -> list[Endpoint]:
    reads = record.reads
    doubtful = reads.assign(interrupted=reads["interruptions"] != "")
    return [
        analyse(record, "time", "Without interrupted reads and their pairs", doubtful),
        analyse(record, "time", "With interrupted reads", reads.assign(interrupted=0)),
        analyse(record, "log_time"),
    ]


def _standalone(record: Record) -> metrics.Performance | None:
    ai = record.ai_reads.merge(record.cases[["case", "truth"]])
    with suppress(NotEstimableError):
        return metrics.performance(ai["truth"], ai["rating"], ai["credited"])
    return None
