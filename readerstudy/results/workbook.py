"""All reads and results as one XLSX workbook."""

import io
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from readerstudy.results.analysis import SIMULATED, Results
from readerstudy.results.tables import CODEBOOK
from readerstudy.results.wording import headline
from readerstudy.studies.protocol import DESIGNS, ORDERS, UNITS

_WIDEST_COLUMN = 100


def build_workbook(results: Results) -> bytes:
    workbook = Workbook(write_only=True)
    for title, table in _sheets(results):
        if not table.empty:
            marked = results.study.is_simulated and title not in ("Summary", "Codebook")
            _write(workbook.create_sheet(title), table.assign(simulated=1) if marked else table)
    buffer = io.BytesIO()
    workbook.save(buffer)
    return buffer.getvalue()


def _sheets(results: Results) -> Iterator[tuple[str, pd.DataFrame]]:
    analyses = [each.analysis for each in results.endpoints if each.analysis]
    yield "Summary", pd.DataFrame(_summary(results), columns=["item", "value"])
    yield (
        "Differences",
        pd.DataFrame(
            {
                "endpoint": analysis.label,
                "comparison": f"{each.a} minus {each.b}",
                **each.test.as_dict(),
                "paired_t": each.paired and each.paired.difference.t,
                "paired_p": each.paired and each.paired.difference.p,
            }
            for analysis in analyses
            for each in analysis.differences
        ),
    )
    yield (
        "Arms",
        pd.DataFrame(
            {"endpoint": analysis.label, "arm": arm, **mean.as_dict()}
            for analysis in analyses
            for arm, mean in analysis.means.items()
        ).drop(columns="p", errors="ignore"),
    )
    yield (
        "Readers",
        pd.DataFrame(
            {"endpoint": analysis.label, "reader": reader, **values}
            for analysis in analyses
            for reader, values in analysis.by_reader.items()
        ),
    )
    yield "Reads", results.reads
    yield "Cases", results.cases
    scales = results.ueq.scales if results.ueq else {}
    yield (
        "UEQ scales",
        pd.DataFrame({"scale": name, **asdict(each)} for name, each in scales.items()),
    )
    yield "UEQ answers", pd.DataFrame(results.responses).rename(columns=lambda at: f"item{at + 1}")
    yield "Codebook", pd.DataFrame(CODEBOOK.items(), columns=["column of Reads", "meaning"])


def _summary(results: Results) -> Iterator[tuple[str, Any]]:
    study, protocol = results.study, results.study.protocol
    if study.is_simulated:
        yield "SIMULATED", SIMULATED
    yield "Study", study.name
    yield "Primary result", headline(results)
    yield from ((name.capitalize(), count) for name, count in results.counts.items())
    yield "Case", UNITS[protocol.unit]
    yield "Design", DESIGNS[protocol.design]
    yield "Order", ORDERS[protocol.order]
    yield "Seed", protocol.seed
    yield "Model", str(study.model)
    yield "Positive read", f"BI-RADS {protocol.positive_from} and above"
    yield "Method", "Obuchowski-Rockette with jackknife covariances; readers and cases random"
    yield "Alpha", protocol.alpha
    yield "Paired t-test", "Over readers; it holds for these cases only"
    for name, value in asdict(results.standalone).items() if results.standalone else ():
        yield f"AI alone: {name}", value
    for each in results.endpoints:
        notes = each.analysis.notes if each.analysis else [each.reason]
        yield from ((f"Note on {each.label}", note) for note in notes)
    yield from (("Caution", caution) for caution in results.cautions)
    yield "Launch fingerprint", study.launch_fingerprint
    yield "Answers fingerprint", study.answers_fingerprint
    yield "UEQ responses fingerprint", results.responses_fingerprint


def _write(sheet: Any, table: pd.DataFrame) -> None:
    rows = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    for at, column in enumerate(zip(table.columns, *rows[:50], strict=True), start=1):
        widest = max(8 if isinstance(value, float) else len(str(value)) for value in column)
        sheet.column_dimensions[get_column_letter(at)].width = min(widest + 2, _WIDEST_COLUMN)
    sheet.freeze_panes = "A2"

    def cell(value: Any, bold: bool = False) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", value))
        text.data_type = "s"  # Otherwise a leading "=" would make it a formula.
        if bold:
            text.font = Font(bold=True)
        if len(value) > _WIDEST_COLUMN:
            text.alignment = Alignment(wrap_text=True)
        return text

    sheet.append([cell(heading, bold=True) for heading in table.columns])
    for row in rows:
        sheet.append([cell(value) for value in row])
