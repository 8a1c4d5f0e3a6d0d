"""Everything that results are computed from, whether it was stored or only rehearsed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from evaluation import mrmc
from evaluation.errors import InputError
from readerstudy.ai.models import Prediction
from readerstudy.reading.deviations import is_unblinded
from readerstudy.reading.models import Deviation
from readerstudy.results import scoring, tables
from readerstudy.results.outcomes import Outcome, stored_outcomes
from readerstudy.results.tables import EXCLUDED
from readerstudy.studies.model_check import shown_output
from readerstudy.studies.models import Case, CaseImage, Membership, Study
from readerstudy.studies.protocol import ASSISTED, UNASSISTED, Protocol
from readerstudy.studies.roles import readers

_MARK_COLUMNS = ["reader", "arm", "case", "lesion", "rating", "side", "kind", "points"]


@dataclass(frozen=True)
class Record:
    study: Study
    is_simulated: bool
    members: Sequence[Membership]
    readers: pd.DataFrame
    cases: pd.DataFrame
    all_reads: pd.DataFrame
    """A row for every assignment, those that the plan excludes too."""
    marks: pd.DataFrame
    lesions: pd.DataFrame
    events: pd.DataFrame
    deviations: Sequence[Deviation]
    shown: Sequence[str]
    """What the protocol lets the assisted arm show, as far as the model gave it."""

    @property
    def protocol(self) -> Protocol:
        return self.study.protocol

    @property
    def arms(self) -> tuple[str, str]:
        """Differences are the first minus the second."""
        return ASSISTED if self.protocol.has_ai_arm else mrmc.STANDALONE, UNASSISTED

    @cached_property
    def reads(self) -> pd.DataFrame:
        """The readers' rows that the plan analyses. A missing read has no rating."""
        return self.all_reads[self.all_reads[EXCLUDED] == ""].drop(columns=EXCLUDED)

    @cached_property
    def analysed_cases(self) -> pd.DataFrame:
        return self.cases[self.cases["case"].isin(self.reads.dropna(subset="rating")["case"])]

    @cached_property
    def compared(self) -> pd.DataFrame:
        """Both arms. With no assisted arm, each read is paired with the AI's for that case."""
        if self.protocol.has_ai_arm:
            return self.reads
        kept = ["reader", "case", "truth", "session", "position", "stratum", "simulated"]
        made = self.reads.loc[self.reads["rating"].notna(), kept]
        copies = made.merge(self.ai_reads, on="case").assign(arm=mrmc.STANDALONE)
        return pd.concat([self.reads, copies], ignore_index=True)

    @cached_property
    def ai_reads(self) -> pd.DataFrame:
        """The AI's `rating`, `positive` and `credited` for each case that it did not fail."""
        usable = self.cases[(self.cases["ai_failed"] == 0) & (self.cases["case_excluded"] == 0)]
        names = {"ai_score": "rating", "ai_positive": "positive", "ai_credited": "credited"}
        return usable[["case", *names]].rename(columns=names)


def has_results(study: Study) -> bool:
    return study.state == Study.State.LOCKED or is_unblinded(study)


def stored_record(study: Study) -> Record:
    if not has_results(study):
        raise InputError(f"“{study}” has no results until its data are locked.")
    assistance = {case: list(case.predictions.all()) for case in study.cases_with_predictions()}
    return assemble(study, list(readers(study)), assistance, stored_outcomes(study))


def assemble(
    study: Study,
    members: Sequence[Membership],
    assistance: Mapping[Case, Sequence[Prediction]],
    outcomes: Sequence[Outcome],
) -> Record:
    """A draft's outcomes can only be simulated."""
    protocol, scheduled = study.protocol, {each.case_id for each in outcomes}
    cases = {case.pk: case for case in assistance if case.pk in scheduled}
    is_simulated = study.is_simulated or study.state == Study.State.DRAFT
    by_reader = tables.reader_table(members)
    by_case = tables.case_table(protocol, {case: assistance[case] for case in cases.values()})
    reads = tables.read_table(protocol, outcomes, cases, by_case, by_reader)
    analysed = [each for each, why in zip(outcomes, reads[EXCLUDED], strict=True) if not why]
    lesions = [
        (str(case), side)
        for case in cases.values()
        if not case.is_excluded
        for side in scoring.located_sides(case)
    ]
    return Record(
        study=study,
        is_simulated=is_simulated,
        members=members,
        readers=by_reader,
        cases=by_case,
        all_reads=reads.assign(simulated=int(is_simulated)),
        marks=_mark_table(study, analysed, cases),
        lesions=pd.DataFrame(lesions, columns=["case", "lesion"]),
        events=tables.event_table(outcomes, cases),
        shown=_shown(protocol, {case: assistance[case] for case in cases.values()}),
        deviations=list(study.deviations.all()),
    )


def _shown(protocol: Protocol, assistance: Mapping[Case, Sequence[Prediction]]) -> list[str]:
    given = shown_output(protocol, [each for own in assistance.values() for each in own])
    # The study's own patients are dropped from the similar cases, which can leave none.
    return [each for each in given if each != "similar" or any(c.similar for c in assistance)]


def _mark_table(
    study: Study, outcomes: Sequence[Outcome], cases: Mapping[int, Case]
) -> pd.DataFrame:
    images = defaultdict(list)
    if "marks" in study.protocol.asks:
        for view in CaseImage.objects.filter(case__study=study).select_related("image"):
            images[view.case_id].append(view.as_drawn())
    rows = [
        {"reader": each.reader, "arm": each.arm, "case": str(cases[each.case_id]), **mark}
        for each in outcomes
        for mark in scoring.scored_marks(
            cases[each.case_id],
            images[each.case_id],
            each.values.get("marks", ()),
            study.protocol.hit_margin_mm,
        )
    ]
    return pd.DataFrame(rows, columns=_MARK_COLUMNS)
