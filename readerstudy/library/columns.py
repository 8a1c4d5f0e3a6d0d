"""What each column of a sheet is for. One that may identify somebody is left out unless chosen."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import product

from evaluation.errors import InputError
from evaluation.tables import BLANK_SPELLINGS, Columns, Table, plain, read_headings, read_table
from readerstudy.library.joining import REFERENCE_COLUMNS
from readerstudy.library.outlines import OUTLINE_COLUMNS

MAX_ROWS = 500_000
MAX_COLUMNS = 500
ATTRIBUTE, IGNORE = "attribute", "ignore"
_UNSIDED_COLUMNS: Columns = {
    **REFERENCE_COLUMNS,
    "truth": (
        "truth", "ground truth", "pathology", "histology", "malignant", "cancer", "diagnosis",
        "label",
    ),
    "source": ("truth source", "reference standard"),
    "birads": ("BI-RADS", "breast BI-RADS", "BI-RADS category", "BI-RADS assessment", "assessment"),
    "density": ("density", "breast density", "ACR", "ACR density"),
    "age": ("age", "patient age", "age years"),
    "spacing": ("pixel spacing", "pixel mm", "spacing mm", "pixel spacing mm"),
    **OUTLINE_COLUMNS,
}  # fmt: skip
_SIDE_WORDS = {"L": ("left", "L", "lt", "left breast"), "R": ("right", "R", "rt", "right breast")}
SIDED_ROLES = {
    side: {role: f"{word} {role}" for role in ("truth", "birads", "density")}
    for side, (word, *_) in _SIDE_WORDS.items()
}
"""For a sheet with a row an exam, and a column for each breast."""
LABEL_COLUMNS: Columns = {
    **_UNSIDED_COLUMNS,
    **{
        sided: [
            " ".join(words)
            for pair in product(_SIDE_WORDS[side], _UNSIDED_COLUMNS[role])
            for words in (pair, pair[::-1])
        ]
        for side, roles in SIDED_ROLES.items()
        for role, sided in roles.items()
    },
}

_HARMLESS_HEADING = re.compile(
    r"split|fold|subset|cohort|group|site|cent(re|er)|vendor|manufacturer|scanner|machine|subtype"
    r"|grade|stage|indication|implant|ethnicity|race"
)
_IDENTIFYING_HEADING = re.compile(
    r"name|birth|\b(dob|born|date|mrn|ids?|uid|no|nr|ssn|nhs|zip|tel|initials|patient|key)\b"
    r"|number|accession|phone|mail|address|postcode|insur|note|comment|report|remark"
    r"|path\b|file|url|physician|radiologist|doctor|operator|\bage\b"
)
_IDENTIFYING_VALUE = re.compile(r"(?<![\d.,])\d{5,}|\d+([-/.])\w+\1\d+|@|.{41}", re.DOTALL)
_MEASUREMENT = re.compile(r"[-+]?\d{0,3}([.,]\d+)?|yes|no|[ynx]|true|false", re.IGNORECASE)
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)
_MOST_CATEGORIES = 50
_IMAGES_AN_EXAM = 4


def extra(heading: str) -> str:
    """The name in the table of a column that has no role of its own."""
    return f"+{heading}"


def map_columns(
    data: bytes, known: Columns, chosen: Mapping[str, str], sheet: str = ""
) -> tuple[Table, dict[str, str]]:
    """Every column, and each heading's role: a name from `known`, ATTRIBUTE or IGNORE."""
    if unknown := set(chosen.values()) - {*known, ATTRIBUTE, IGNORE}:
        raise InputError(f"No column can be “{min(unknown)}”. Use one of: {', '.join(known)}.")
    sought = {**known, **{extra(heading): (heading,) for heading in chosen}}
    headings = [each for each in read_headings(data, sought, sheet=sheet) if plain(each)]
    if len(headings) > MAX_COLUMNS:
        raise InputError(f"The sheet is above the limit of {MAX_COLUMNS} columns.")
    roles = _named_roles(headings, known, chosen)
    # A repeated heading is refused if it has a role, and cannot name an attribute.
    repeats = Counter(map(plain, headings))
    headings = [each for each in headings if repeats[plain(each)] == 1 or roles.get(each) in known]
    named = {roles[each] if roles.get(each) in known else extra(each): (each,) for each in headings}
    if not named:
        raise InputError("The sheet has no row of headings.")
    table = read_table(data, named, sheet=sheet)
    if _TOTAL.fullmatch(next(filter(None, table.cells.iloc[-1]))) and len(table.rows) > 1:
        table = table.where(table.rows != table.rows[-1])
    if len(table.rows) > MAX_ROWS:
        raise InputError(f"The sheet is above the limit of {MAX_ROWS:,} rows.")
    return table, {
        heading: roles.get(heading) or (IGNORE if may_identify(table, heading) else ATTRIBUTE)
        for heading in headings
    }


def _named_roles(headings: list[str], known: Columns, chosen: Mapping[str, str]) -> dict[str, str]:
    by_key = {plain(heading): heading for heading in headings}
    if absent := [heading for heading in chosen if plain(heading) not in by_key]:
        raise InputError(f"The sheet has no column headed “{absent[0]}”.")
    roles = {by_key[plain(heading)]: role for heading, role in chosen.items()}
    for role, spellings in known.items():
        claimed = [heading for heading in roles if roles[heading] == role]
        if len(claimed) > 1:
            raise InputError(f"“{claimed[0]}” and “{claimed[1]}” cannot both be the {role}.")
        for heading in filter(None, (by_key.get(plain(each)) for each in spellings)):
            if not claimed and heading not in roles:
                roles[heading], claimed = role, [heading]
    # Without any shape, a column of findings is only something to stratify by.
    if set(roles.values()) & set(OUTLINE_COLUMNS) == {"lesion type"}:
        return {heading: role for heading, role in roles.items() if role != "lesion type"}
    return roles


def may_identify(table: Table, heading: str) -> bool:
    """Unless it holds small measurements, or a few categories that people share."""
    cells = table.cells[extra(heading)]
    values = [each for each in cells.unique() if each.casefold() not in BLANK_SPELLINGS]
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", heading).casefold()
    if any(map(_IDENTIFYING_VALUE.search, values)):
        return True
    if _HARMLESS_HEADING.fullmatch(re.sub(r" (id|name)$", "", words)):
        return False
    if _IDENTIFYING_HEADING.search(words):
        return True
    if all(map(_MEASUREMENT.fullmatch, values)):
        return False
    filled = cells.isin(values)
    if "patient" in table:
        people = table.cells["patient"][filled].nunique()
    else:
        people = filled.sum() // _IMAGES_AN_EXAM
    return len(values) > min(people / 2, _MOST_CATEGORIES)


def sided_columns(table: Table) -> list[str]:
    return [each for roles in SIDED_ROLES.values() for each in roles.values() if each in table]


def without_side(heading: str) -> str:
    """In plain form, so “Pathology (L)” gives “pathology”."""
    words = sorted((plain(each) for own in _SIDE_WORDS.values() for each in own), reverse=True)
    return re.sub("^({0})|({0})$".format("|".join(words)), "", plain(heading))


def check_references(table: Table) -> None:
    if not any(column in table for column in ("file", "patient", "exam", "accession")):
        raise InputError("The sheet needs a “file”, “patient”, “exam” or “accession” column.")
    if (sided := sided_columns(table)) and "file" in table:
        purpose = f"to take “{table.headings[sided[0]]}” for a file"
        if "side" not in table:
            raise InputError(f"The sheet needs a “side” column, {purpose}.")
        is_unsaid = table.parse("side", str).isna() & (table.cells["file"] != "")
        table.refuse(is_unsaid, "side", f"must name a side, {purpose}")
    naming = [column for column in ("exam", "accession", "date") if column in table]
    subjects = [column for column in ("file", "patient") if column in table]
    is_named = (table.cells[naming] != "").any(axis=1)
    if subjects and is_named.any():
        # Merged cells leave blanks, which would pool the views of different exams.
        wrong = ~is_named & (table.cells[subjects[0]] != "")
        table.refuse(wrong, naming[0], "does not say which exam it is")


def describe(table: Table, roles: Mapping[str, str]) -> list[str]:
    def headed(role: str) -> str:
        return ", ".join(heading for heading in roles if roles[heading] == role)

    used = [f"{role} from “{heading}”" for heading, role in roles.items() if role in table]
    notes = [f"Read {', '.join(used)}."]
    if kept := headed(ATTRIBUTE):
        notes.append(f"Kept as attributes: {kept}.")
    if ignored := headed(IGNORE):
        notes.append(f"Not stored, by choice or since they may identify somebody: {ignored}.")
    return notes
