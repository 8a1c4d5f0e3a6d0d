"""A study's questionnaires: their analysis, their part of the report and their tables."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from evaluation import figures, ueq
from evaluation.simulation import simulate_responses
from readerstudy.results.document import Block, Heading, Paragraph, Picture, Table
from readerstudy.results.record import Record
from readerstudy.studies.launching import fingerprint
from readerstudy.studies.models import Study


@dataclass(frozen=True)
class SurveyResult:
    title: str
    responses: list[list[int]]
    analysis: ueq.Analysis

    def as_dict(self) -> dict[str, Any]:
        """With a fingerprint of its own, because people can still respond after the data lock."""
        digest = fingerprint(sorted(self.responses))
        return {"title": self.title, "fingerprint": digest, **self.analysis.as_dict()}

    def tables(self) -> dict[str, pd.DataFrame]:
        scales = self.analysis.scales.items()
        return {
            "UEQ scales": pd.DataFrame({"scale": name, **asdict(each)} for name, each in scales),
            "UEQ answers": pd.DataFrame(self.responses).rename(columns=lambda at: f"item{at + 1}"),
        }

    def blocks(self) -> Iterator[Block]:
        yield Heading(self.title)
        yield Table(
            "Scales, from −3 to +3",
            ["Scale", "Mean", "SD", "Benchmark"],
            [
                [name.capitalize(), f"{each.mean:.3f}", f"{each.sd or 0:.3f}", each.benchmark_label]
                for name, each in self.analysis.scales.items()
            ],
        )
        yield Paragraph(f"Respondents: {self.analysis.respondents}.", "note")
        yield Picture(
            "ueq", "Scales against the benchmark", figures.ueq_benchmark_figure(self.analysis)
        )


def survey_results(record: Record) -> list[SurveyResult]:
    survey = record.study.survey
    responses = list(survey.responses.values_list("answers", flat=True))
    if record.study.state == Study.State.DRAFT:
        responses = simulate_responses(survey.questionnaire, len(record.members), 0)
    if not responses:
        return []
    return [SurveyResult(str(survey), responses, ueq.analyze(responses, survey.questionnaire))]
