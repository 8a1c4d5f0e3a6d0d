"""Reads as the input files of iMRMC, MRMCaov and RJafroc."""

import io
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evaluation.errors import InputError, NotEstimableError
from evaluation.mrmc.checks import require_choice
from evaluation.mrmc.froc import checked_lesions, checked_marks
from evaluation.mrmc.reads import Reads, names


@dataclass(frozen=True)
class ExportFormat:
    label: str
    filename: str


EXPORT_FORMATS = {
    "imrmc": ExportFormat("iMRMC for R", "imrmc.imrmc"),
    "imrmc_legacy": ExportFormat("iMRMC, numbered, as RJafroc reads it", "imrmc-legacy.imrmc"),
    "mrmcaov": ExportFormat("MRMCaov", "mrmcaov.csv"),
    "rjafroc": ExportFormat("RJafroc", "rjafroc.xlsx"),
}

# RJafroc finds its own sheets only if any other sorts after them.
_KEY_SHEET = "WHO IS WHO"

_Names = dict[str, dict[str, str]]
"""For readers, arms and cases: each name given, and the name written."""

# Anything else could end a field, start a formula or be read by R as missing or as the truth.
_SAFE_NAME = re.compile(r"(?!(?:truth|NA)$)\w[\w .-]*", re.IGNORECASE)


def export(
    frame: pd.DataFrame,
    to: str,
    marks: pd.DataFrame | None = None,
    lesions: pd.DataFrame | None = None,
) -> bytes:
    """Write what `analyze` takes in one of `EXPORT_FORMATS`. Only RJafroc takes marks.

    Names that a format cannot hold become numbers, and the file holds the key. Raises
    `NotEstimableError` where the package cannot take the design.
    """
    require_choice("format", to, EXPORT_FORMATS)
    froc = to == "rjafroc" and marks is not None and lesions is not None
    reads = Reads.from_frame(frame if "rating" in frame or not froc else frame.assign(rating=0))
    arm, reader, case = np.nonzero(reads.present)
    if not len(case):
        raise NotEstimableError("There are no ratings to export.")
    table = pd.DataFrame(
        {
            "reader": np.array(reads.readers)[reader],
            "arm": np.array(reads.arms)[arm],
            "case": names(reads.cases)[case],
            "truth": reads.truth[case].astype(int),
            "rating": reads.values[arm, reader, case],
        }
    )
    if to == "rjafroc":
        return _rjafroc(table, *((marks, lesions) if froc else (None, None)))
    return _mrmcaov(table) if to == "mrmcaov" else _imrmc(table, legacy=to == "imrmc_legacy")


def _mrmcaov(table: pd.DataFrame) -> bytes:
    written = table.pipe(_renamed, key := _key(table, numbered=()))
    for column in key:
        # The apostrophe keeps a spreadsheet from running a name as a formula.
        one_line = table[column].str.replace(r"\s+", " ", regex=True)
        written[f"{column}_name"] = one_line.str.replace(r"^(?=[-=+@\s])", "'", regex=True)
    return written.rename(columns={"arm": "treatment"}).to_csv(index=False).encode()


def _imrmc(table: pd.DataFrame, legacy: bool) -> bytes:
    key = _key(table, numbered=("reader", "case") if legacy else ())
    table = _renamed(table, key)
    cases = table.drop_duplicates("case")
    counts = {
        "N0": (cases["truth"] == 0).sum(),
        "N1": cases["truth"].sum(),
        "NR": table["reader"].nunique(),
        "NM": table["arm"].nunique(),
    }
    # Both packages search the description for keywords that end in a colon.
    legend = [" ".join(f"{c} {n} is {name}".replace(":", " ").split()) for c, n, name in _rows(key)]
    lines = ["Exported by readerstudy", *legend, *(f"{k}:{n}" for k, n in counts.items())]
    truths = cases.assign(reader="-1" if legacy else "truth", arm="truth", rating=cases["truth"])
    body = (
        part[["reader", "case", "arm", "rating"]].to_csv(index=False, header=False)
        for part in (truths, table)
    )
    return "\n".join([*lines, "BEGIN DATA:", "".join(body)]).encode()


def _rjafroc(
    table: pd.DataFrame, marks: pd.DataFrame | None, lesions: pd.DataFrame | None
) -> bytes:
    if len(table) != table[["reader", "arm", "case"]].nunique().prod():
        raise NotEstimableError("RJafroc needs every reader to have read every case in every arm.")
    table = table.sort_values("truth", kind="stable")
    cases = table.drop_duplicates("case")[["case", "truth"]]
    paradigm = "ROC"
    if marks is None or lesions is None:
        marks = table.assign(lesion=table["truth"])
        listed = cases.assign(lesion=cases["truth"], weight=cases["truth"])
    else:
        paradigm = "FROC"
        marks, listed = _numbered_lesions(table, cases, marks, lesions)

    key = _key(table, numbered=("case",))
    table, marks, listed = (_renamed(each, key) for each in (table, marks, listed))
    everyone = [",".join(table[column].unique()) for column in ("reader", "arm")]
    design = [paradigm, "FCTRL", *[None] * len(listed)]
    truth_rows = zip(listed["case"], listed["lesion"], listed["weight"], design, strict=False)
    # RJafroc misreads a read's marks unless they are in adjacent rows.
    marks = marks.assign(case=marks["case"].astype(int)).sort_values(["reader", "arm", "case"])
    columns, hit = ["reader", "arm", "case"], marks["lesion"] > 0
    sheets: dict[str, tuple[tuple[str, ...], list]] = {
        "TRUTH": (
            ("CaseID", "LesionID", "Weight", "ReaderID", "ModalityID", "Paradigm"),
            [
                (int(case), lesion, weight, *everyone, word)
                for case, lesion, weight, word in truth_rows
            ],
        ),
        "FP": (
            ("ReaderID", "ModalityID", "CaseID", "FP_Rating"),
            marks.loc[~hit, [*columns, "rating"]].to_numpy().tolist(),
        ),
        "TP": (
            ("ReaderID", "ModalityID", "CaseID", "LesionID", "TP_Rating"),
            marks.loc[hit, [*columns, "lesion", "rating"]].to_numpy().tolist(),
        ),
    }
    if key:
        sheets[_KEY_SHEET] = (("Kind", "Number", "Name"), _rows(key))
    return _workbook({name: [header, *rows] for name, (header, rows) in sheets.items()})


def _numbered_lesions(
    table: pd.DataFrame, cases: pd.DataFrame, marks: pd.DataFrame, lesions: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The marks and the truth rows, with each case's lesions numbered from 1."""
    listed = cases.merge(checked_lesions(lesions), how="left")
    if (listed["lesion"].isna() != (listed["truth"] == 0)).any():
        raise NotEstimableError("RJafroc needs a lesion in every cancer, and in no other case.")
    listed["number"] = (listed.groupby("case").cumcount() + 1) * listed["truth"]
    marks = checked_marks(marks, lesions).merge(table[["reader", "arm", "case"]])
    marks = marks.merge(listed[["case", "lesion", "number"]], how="left")
    marks = marks.assign(lesion=marks["number"].fillna(0).astype(int)).sort_values("rating")
    outranked = marks.duplicated(["reader", "arm", "case", "lesion"], keep="last")
    return (
        marks[~outranked | (marks["lesion"] == 0)],
        listed.assign(lesion=listed["number"], weight=listed["weight"].fillna(0)),
    )


def _workbook(sheets: dict[str, list]) -> bytes:
    # Loading openpyxl would slow every analysis that exports nothing.
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if max(map(len, sheets.values())) > 2**20:
        raise InputError("A workbook’s sheet holds at most 1,048,576 rows.")
    workbook, buffer = Workbook(write_only=True), io.BytesIO()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            if title == _KEY_SHEET:
                name = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", row[-1]))
                name.data_type = "s"
                row = (*row[:-1], name)
            sheet.append(row)
    workbook.save(buffer)
    return buffer.getvalue()


def _key(table: pd.DataFrame, numbered: Iterable[str]) -> _Names:
    key = {}
    for column in ("reader", "arm", "case"):
        given = table[column].unique()
        fits: Callable[[str], object] = (
            re.compile(r"0|[1-9][0-9]{0,8}") if column in numbered else _SAFE_NAME
        ).fullmatch
        if not all(map(fits, given)):
            key[column] = {name: str(number) for number, name in enumerate(given, 1)}
    return key


def _renamed(table: pd.DataFrame, key: _Names) -> pd.DataFrame:
    return table.assign(**{c: table[c].map(written) for c, written in key.items() if c in table})


def _rows(key: _Names) -> list[tuple[str, str, str]]:
    return [(column, new, old) for column, written in key.items() for old, new in written.items()]
