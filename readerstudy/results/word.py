"""The report as a DOCX file."""

import io
from typing import Any

import docx
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Cm, Inches, Length, Pt, RGBColor

from evaluation.writing import printable
from readerstudy.results.document import Bullets, Heading, Paragraph, Picture, Table
from readerstudy.results.report import Report

_TEXT_WIDTH_INCHES = 6.65
_PADDING, _MOST_LETTERS = 3, 40
_PAGE_NUMBER = f'<w:fldSimple {nsdecls("w")} w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>'
_GREY = RGBColor(0x55, 0x55, 0x55)
_RULES = (
    f"<w:tblBorders {nsdecls('w')}>"
    '<w:top w:val="single" w:sz="8"/><w:bottom w:val="single" w:sz="8"/>'
    '<w:insideH w:val="single" w:sz="2" w:color="BBBBBB"/></w:tblBorders>'
)


def as_docx(report: Report) -> bytes:
    document = docx.Document()
    _set_up(document, printable(report.title))
    for block in report.blocks:
        match block:
            case Heading():
                document.add_heading(printable(block.text))
            case Paragraph():
                _add_paragraph(document, block)
            case Bullets():
                for item in block.items:
                    document.add_paragraph(printable(item), "List Bullet")
            case Table():
                _add_table(document, block)
            case Picture():
                width = Inches(min(block.figure.get_figwidth(), _TEXT_WIDTH_INCHES))
                document.add_picture(io.BytesIO(block.saved("png")), width)
                document.paragraphs[-1].paragraph_format.keep_with_next = True
                document.add_paragraph(printable(block.caption), "Caption")
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def _set_up(document: Any, title: str) -> None:
    page = document.sections[0]
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2)
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    footer._p.append(parse_xml(_PAGE_NUMBER))
    properties = document.core_properties
    properties.title, properties.author, properties.comments = title, "readerstudy", ""
    styles = document.styles
    for name, size in {"Normal": 10.5, "Title": 20, "Heading 1": 13, "Caption": 9.5}.items():
        styles[name].font.size, styles[name].font.color.rgb = Pt(size), RGBColor(0, 0, 0)
    styles["Normal"].font.name = "Calibri"
    styles["Normal"].paragraph_format.space_after = Pt(6)
    styles["Caption"].paragraph_format.space_before = Pt(8)
    styles["Heading 1"].paragraph_format.space_before = Pt(16)
    document.add_heading(title, 0)


def _add_paragraph(document: Any, paragraph: Paragraph) -> None:
    added = document.add_paragraph()
    if paragraph.topic:
        added.add_run(f"{paragraph.topic}. ").bold = True
    run = added.add_run(printable(paragraph.text))
    run.bold = paragraph.style in ("lead", "warning")
    if paragraph.style == "note":
        run.font.size, run.font.color.rgb = Pt(8.5), _GREY


def _add_table(document: Any, table: Table) -> None:
    caption = document.add_paragraph(printable(table.caption), "Caption")
    caption.paragraph_format.keep_with_next = True
    header = [[(title, "", 1) for title in table.header]] if any(table.header) else []
    rows = header + table.cells()
    grid = document.add_table(0, len(table.header))
    grid._tbl.tblPr.append(parse_xml(_RULES))
    grid.autofit = False
    for column, width in zip(grid.columns, _column_widths(table), strict=True):
        column.width = width
    for number, row in enumerate(rows):
        added = grid.add_row()
        is_header = bool(header) and not number
        marks = ["cantSplit", *["tblHeader"] * is_header]
        added._tr.get_or_add_trPr().extend(parse_xml(f"<w:{m} {nsdecls('w')}/>") for m in marks)
        cells = added.cells
        for at, (text, below, span) in enumerate(row):
            cell = cells[at].merge(cells[-1]) if span > 1 else cells[at]
            paragraph = cell.paragraphs[0]
            layout = paragraph.paragraph_format
            layout.space_before = layout.space_after = Pt(2)
            # Short tables stay on one page.
            layout.keep_with_next = number < min(len(rows) - 1, 20)
            if at and span == 1 and not table.is_prose:
                layout.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            run = paragraph.add_run(printable(text))
            run.font.size, run.bold = Pt(9), is_header
            if below:
                run = paragraph.add_run(printable(f"\n{below}"))
                run.font.size, run.font.color.rgb = Pt(7.5), _GREY
    _add_paragraph(document, Paragraph(" ".join(table.notes), "note"))


def _column_widths(table: Table) -> list[Length]:
    """By content, since equal columns would break numbers across lines."""
    letters = [max(map(len, title.split()), default=0) + _PADDING for title in table.header]
    for row in table.cells():
        for at, (text, below, span) in enumerate(row):
            if span == 1:
                longest = max(len(text), len(below) * 5 // 6)
                letters[at] = max(letters[at], min(longest, _MOST_LETTERS) + _PADDING)
    return [Inches(_TEXT_WIDTH_INCHES * each / sum(letters)) for each in letters]
