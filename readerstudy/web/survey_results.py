"""A stored survey's results, the same for its page, its files and the API."""

from dataclasses import dataclass
from typing import Any

from django.http import StreamingHttpResponse

from evaluation import ueq
from readerstudy.results import survey_blocks
from readerstudy.results.document import Block, Bullets, Heading
from readerstudy.results.questionnaires import survey_notes
from readerstudy.surveys.findings import Findings, compare, findings_of
from readerstudy.surveys.models import Survey
from readerstudy.web.survey_downloads import survey_download


@dataclass(frozen=True)
class SurveyResults:
    findings: Findings
    report: ueq.Report
    against: ueq.Comparison | None
    """This survey minus another."""

    def blocks(self) -> list[Block]:
        blocks: list[Block] = [*survey_notes(self.findings.survey)]
        if self.against:
            blocks += survey_blocks.comparison_blocks(self.against, "against")
        blocks += survey_blocks.all_blocks(self.report)
        if self.findings.comments:
            blocks += [Heading("Comments"), Bullets(self.findings.comments)]
        return blocks

    def as_dict(self) -> dict[str, Any]:
        return self.report.as_dict() | {
            "simulated": self.findings.survey.is_simulated,
            "comments": self.findings.comments,
            "against": self.against and self.against.as_dict(),
        }

    def download(self, kind: str) -> StreamingHttpResponse:
        survey = self.findings.survey
        return survey_download(
            kind,
            survey.title,
            self.report,
            self.blocks(),
            against=self.against,
            is_simulated=survey.is_simulated,
        )


def results_of(findings: Findings, by: str, other: Survey | None) -> SurveyResults:
    names = (str(findings.survey), str(other))
    against = compare(findings, findings_of(other), names) if other else None
    return SurveyResults(findings, findings.report(by), against)
