"""The report: what was found, how, and what a reviewer needs to check it."""

from dataclasses import dataclass, replace
from itertools import count

from readerstudy.results.analysis import Results
from readerstudy.results.document import Block, Paragraph, Picture, Table
from readerstudy.results.report import appendix, exploratory, findings, methods
from readerstudy.results.report.wording import headline, notices


@dataclass(frozen=True)
class Report:
    title: str
    blocks: list[Block]

    @property
    def pictures(self) -> list[Picture]:
        return [block for block in self.blocks if isinstance(block, Picture)]


def build_report(results: Results) -> Report:
    blocks: list[Block] = [
        *(Paragraph(text, "warning") for text in notices(results.record)),
        Paragraph(headline(results), "lead"),
        *findings.blocks(results),
        *exploratory.blocks(results),
        *(block for survey in results.surveys for block in survey.blocks()),
        *methods.blocks(results),
        *appendix.blocks(results),
    ]
    tables, figures = count(1), count(1)
    for at, block in enumerate(blocks):
        if isinstance(block, Table):
            blocks[at] = replace(block, caption=f"Table {next(tables)}. {block.caption}")
        elif isinstance(block, Picture):
            blocks[at] = replace(block, caption=f"Figure {next(figures)}. {block.caption}")
            if results.record.is_simulated:
                block.figure.supxlabel("Simulated readers", x=0.99, ha="right", size=7, c="0.4")
    return Report(results.record.study.name, blocks)
