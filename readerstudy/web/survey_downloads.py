"""A questionnaire's results as files, the same for a stored survey and for an uploaded file."""

from collections.abc import Sequence

import pandas as pd
from django.http import StreamingHttpResponse

from evaluation import ueq
from evaluation.ueq.reporting import comparison_table
from evaluation.writing import csv_bytes, workbook_bytes
from readerstudy.results.bundle import as_zip
from readerstudy.results.document import Block, Paragraph
from readerstudy.results.report import Report
from readerstudy.results.word import as_docx
from readerstudy.web.downloads import download

DOWNLOADS = {
    "xlsx": "Workbook",
    "csv": "Sheet for the official tool",
    "docx": "Report, DOCX",
    "zip": "Figures",
}


def survey_download(
    kind: str,
    title: str,
    report: ueq.Report,
    blocks: Sequence[Block],
    *,
    against: ueq.Comparison | None = None,
    is_simulated: bool = False,
) -> StreamingHttpResponse:
    document = Report(title, list(blocks))
    if is_simulated:
        title += " simulated"
        for picture in document.pictures:
            picture.figure.supxlabel("Simulated responses", size=7, c="0.4")
    if kind == "xlsx":
        notes = pd.DataFrame(
            {"note": [each.text for each in blocks if isinstance(each, Paragraph)]}
        )
        compared = {"Other survey": comparison_table(against)} if against else {}
        content = workbook_bytes(report.tables() | compared | {"Notes": notes})
    elif kind == "csv":
        sheet = report.responses.data_sheet()
        content = csv_bytes(sheet.assign(simulated=1) if is_simulated else sheet)
    elif kind == "docx":
        content = as_docx(document)
    else:
        formats = [(each, extension) for each in document.pictures for extension in ("svg", "png")]
        content = as_zip({f"{each.name}.{ending}": each.saved(ending) for each, ending in formats})
    return download([content], title, kind)
