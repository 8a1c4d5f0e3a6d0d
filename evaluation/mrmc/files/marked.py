"""Files with a row per mark: RJafroc's workbooks, or a table of marks beside one of lesions."""

import pandas as pd

from evaluation import truth
from evaluation.errors import InputError
from evaluation.mrmc.files.cells import COLUMNS, Cells, Ratings
from evaluation.mrmc.froc import checked_lesions, checked_marks, require_few_targets
from evaluation.mrmc.reads import IDENTIFIERS
from evaluation.tables import Table, plain, read_table, sheet_names

_RJAFROC_COLUMNS = COLUMNS | {
    "rating": ("FP rating", "NL rating", "TP rating", "LL rating", "rating"),
    "paradigm": ("paradigm",),
}
_MISSES, _HITS = ("fp", "nl"), ("tp", "ll")
_READ = list(IDENTIFIERS)


def is_rjafroc(data: bytes) -> bool:
    sheets = set(map(plain, sheet_names(data)))
    return "truth" in sheets and not sheets.isdisjoint(_MISSES + _HITS)


def read_rjafroc(data: bytes, cells: Cells) -> Ratings:
    """Either layout. The older has no paradigm and no lists of readers and arms."""
    truths = read_table(data, _RJAFROC_COLUMNS, ["case", "lesion"], sheet="truth")
    paradigm = plain(truths.cells["paradigm"].iloc[0]) if "paradigm" in truths else ""
    if paradigm == "lroc":
        raise InputError("LROC workbooks are not supported, only ROC and FROC.")
    truths.refuse(truths.numbers("case").isna(), "case", "is not a number")
    lesions = _lesions(truths, cells)
    sheets = [_marks_sheet(data, kind, lesions, cells) for kind in (_MISSES, _HITS)]
    if all(sheet is None for sheet in sheets):
        raise InputError("The workbook holds no ratings.")
    marks = pd.concat(sheets)
    cases = _cases(lesions)
    if paradigm == "roc":
        reads = marks.join(cases.set_index("case"), on="case")
        for row in reads.index[(reads["lesion"] != "0") != reads["truth"]]:
            raise InputError(f"Row {row}: in an ROC workbook, a diseased case has no FP rating.")
        return Ratings(reads.drop(columns="lesion"))
    if "reader" not in truths or "arm" not in truths:
        return _with_reads(marks, lesions, _everything(marks, cases))

    listed = cells.names(truths, "case")
    for kind in ("reader", "arm"):
        listed[kind] = (
            truths.cells[kind]
            .replace("", None)
            .ffill()
            .fillna("")
            .map(
                lambda text, kind=kind: [cells.name(kind, each.strip()) for each in text.split(",")]
            )
        )
    require_few_targets(int((listed["reader"].map(len) * listed["arm"].map(len)).sum()))
    reads = listed.explode("reader").explode("arm").drop_duplicates()
    for row in marks.index[~_reads_of(marks).isin(_reads_of(reads))]:
        raise InputError(f"Row {row}: the TRUTH sheet does not list this reader, arm and case.")
    lesions = lesions.drop_duplicates()
    return _with_reads(marks, lesions, reads.join(cases.set_index("case"), on="case"))


def read_marks(marks: Table, truths: Table, cells: Cells) -> Ratings:
    """Every reader is taken to have read every case in every arm."""
    lesions = _lesions(truths, cells)
    if "truth" in truths:
        contradicted = truths.parse("truth", truth.parse) != (lesions["lesion"] != "0")
        truths.refuse(contradicted, "truth", "must be 1 on a lesion’s row, and 0 on any other")
    found = _marks(marks, lesions, cells)
    return _with_reads(found, lesions, _everything(found, _cases(lesions)))


def _marks_sheet(
    data: bytes, spellings: tuple[str, str], lesions: pd.DataFrame, cells: Cells
) -> pd.DataFrame | None:
    sheet = next((name for name in sheet_names(data) if plain(name) in spellings), spellings[0])
    required = [*IDENTIFIERS, "rating", *(["lesion"] if spellings == _HITS else [])]
    try:
        marks = _marks(read_table(data, _RJAFROC_COLUMNS, required, sheet=sheet), lesions, cells)
    except InputError as problem:
        # Readers may have made no mark of one kind.
        if str(problem).endswith("no rows."):
            return None
        raise InputError(f"Sheet “{sheet}”: {problem}") from None
    return marks.set_axis([f"{row} of sheet “{sheet}”" for row in marks.index])


def _marks(table: Table, lesions: pd.DataFrame, cells: Cells) -> pd.DataFrame:
    marks = cells.names(table, *IDENTIFIERS, "lesion").fillna({"lesion": "0"})
    table.refuse(~marks["case"].isin(lesions["case"]), "case", "is not among the cases with truth")
    return marks.assign(**cells.ratings(table))


def _lesions(table: Table, cells: Cells) -> pd.DataFrame:
    lesions = cells.names(table, "case", "lesion").fillna({"lesion": "0"})
    table.refuse(lesions["case"].isna(), "case", "names no case")
    mixed = (lesions["lesion"] == "0").groupby(lesions["case"]).transform("nunique") > 1
    table.refuse(mixed, "case", "is listed both with a lesion and without")
    return lesions.assign(weight=table.numbers("weight"))


def _cases(lesions: pd.DataFrame) -> pd.DataFrame:
    return lesions[["case"]].assign(truth=lesions["lesion"] != "0").drop_duplicates()


def _everything(marks: pd.DataFrame, cases: pd.DataFrame) -> pd.DataFrame:
    readers, arms = (marks[[column]].dropna().drop_duplicates() for column in ("reader", "arm"))
    require_few_targets(len(readers) * len(arms) * len(cases))
    return readers.merge(arms, how="cross").merge(cases, how="cross")


def _with_reads(marks: pd.DataFrame, lesions: pd.DataFrame, reads: pd.DataFrame) -> Ratings:
    """A read's rating is its highest mark, so that ROC figures work too."""
    checked_lesions(lesions)
    highest = checked_marks(marks, lesions).groupby(_READ)["rating"].max()
    unmarked = min(highest.min(), 0) - 1
    ratings = highest.reindex(_reads_of(reads), fill_value=unmarked).to_numpy()
    return Ratings(reads.assign(rating=ratings).reset_index(drop=True), marks, lesions)


def _reads_of(table: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(table[_READ])
