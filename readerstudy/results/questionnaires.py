"""A study's questionnaires: their analysis, their part of the report and their tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd
from django.utils.text import slugify

from evaluation import ueq
from evaluation.errors import NotEstimableError
from evaluation.ueq.reporting import comparison_table
from readerstudy.results import survey_blocks
from readerstudy.results.document import Block, Heading, Paragraph
from readerstudy.results.record import Record
from readerstudy.studies.launching import fingerprint
from readerstudy.studies.models import ScheduledSurvey, Study
from readerstudy.studies.protocol import ASSISTED, UNASSISTED
from readerstudy.studies.surveying import planned_surveys
from readerstudy.surveys.findings import Findings, compare, findings_of
from readerstudy.surveys.models import Survey

SIMULATED = "Simulated responses: a program generated them."


@dataclass(frozen=True)
class SurveyResult:
    occasion: str
    survey: Survey
    report: ueq.Report | None
    reason: str = ""
    """Why there is no report."""
    against_unassisted: ueq.Comparison | None = None

    def as_dict(self) -> dict[str, Any]:
        """With a fingerprint of its own, because people can still respond after the data lock."""
        about = {"occasion": self.occasion, "simulated": self.survey.is_simulated}
        if not self.report:
            return about | {"reason": self.reason}
        answers = self.report.responses.answers.fillna(0).astype(int).to_numpy().tolist()
        return (
            about
            | self.report.as_dict()
            | {
                "fingerprint": fingerprint(sorted(answers)),
                "exclusion_reason": self.survey.exclusion_reason,
                "comparison": self.against_unassisted and self.against_unassisted.as_dict(),
            }
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        if not self.report:
            return {}
        own = self.report.tables()
        tables = {
            f"{self.occasion} {name.lower()}": own[name] for name in ("Scales", "Items", "Data")
        }
        if self.against_unassisted:
            tables["Survey of arms compared"] = comparison_table(self.against_unassisted)
        return tables

    def blocks(self) -> Iterator[Block]:
        yield Heading(f"{self.survey.questionnaire.title}: {self.occasion.lower()}")
        if not self.report:
            yield Paragraph(self.reason)
            return
        name = slugify(f"survey {self.occasion}")
        yield from survey_notes(self.survey)
        yield from survey_blocks.main_blocks(self.report, name)
        if self.against_unassisted:
            yield from survey_blocks.comparison_blocks(self.against_unassisted, name)


def survey_notes(survey: Survey) -> Iterator[Paragraph]:
    if survey.is_simulated:
        yield Paragraph(SIMULATED, "warning")
    if not survey.is_closed:
        yield Paragraph("The survey is still open, so these figures can change.", "note")
    if survey.exclusion_reason:
        yield Paragraph(f"Why suspicious responses are excluded: {survey.exclusion_reason}", "note")


def survey_results(record: Record) -> list[SurveyResult]:
    """A survey that nobody answered is left out."""
    study, found, results = record.study, {}, []
    if is_rehearsal := study.state == Study.State.DRAFT:
        schedule = planned_surveys(study, set(record.all_reads["session"]))
    else:
        schedule = list(study.scheduled_surveys.exclude(survey__responses=None))
    for number, each in enumerate(schedule):
        try:
            findings = (
                _rehearsed(record, each, number) if is_rehearsal else findings_of(each.survey)
            )
            report = findings.report()
        except NotEstimableError as reason:
            results.append(SurveyResult(str(each), each.survey, None, str(reason)))
            continue
        found[each.after], comparison = findings, None
        if each.after == ASSISTED and UNASSISTED in found:
            comparison = compare(findings, found[UNASSISTED], ("Assisted", "Unassisted"))
        results.append(SurveyResult(str(each), each.survey, report, "", comparison))
    return results


def _rehearsed(record: Record, scheduled: ScheduledSurvey, number: int) -> Findings:
    survey, count = scheduled.survey, len(record.members)
    survey.is_simulated = survey.is_closed = True
    answers = ueq.simulate_responses(survey.questionnaire, count, record.protocol.seed + number)
    people = None if survey.is_anonymous else [str(at) for at in range(count)]
    responses = ueq.Responses.of(answers, survey.questionnaire, people=people)
    return Findings(survey, responses, [{}] * count, [])
