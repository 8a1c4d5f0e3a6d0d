"""Truth from a pathology sheet, which has a row per biopsy."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any

from evaluation import truth
from evaluation.errors import InputError
from evaluation.tables import Columns, Table, plain
from readerstudy.imaging.scan import parse_side
from readerstudy.library import columns
from readerstudy.library.changes import Changes, judge, strength
from readerstudy.library.choices import Choices
from readerstudy.library.dates import read_dates
from readerstudy.library.identity import shifted
from readerstudy.library.joining import REFERENCE_COLUMNS, Index, Reference, identifier
from readerstudy.library.labelling import worst
from readerstudy.library.labels import Label, build_labels
from readerstudy.library.models import Breast, TruthSource

COLUMNS: Columns = {
    "patient": REFERENCE_COLUMNS["patient"],
    "accession": REFERENCE_COLUMNS["accession"] + REFERENCE_COLUMNS["exam"],
    "side": REFERENCE_COLUMNS["side"],
    "date": ("biopsy date", "date of biopsy", "procedure date", "pathology date", "date"),
    "diagnosis": ("diagnosis", "pathology", "histology", "result", "pathology result"),
}
MAX_DIAGNOSES = 400
MAX_WINDOW_DAYS = 3650
_MALIGNANT = (
    "IDC", "ILC", "DCIS", "invasive ductal carcinoma", "invasive lobular carcinoma",
    "ductal carcinoma in situ", "invasive carcinoma", "mucinous carcinoma", "tubular carcinoma",
)  # fmt: skip
_BENIGN = ("fibroadenoma", "cyst", "fibrocystic change", "fat necrosis", "adenosis", "PASH", "UDH")
# Studies differ on these, so they have no default.
_HIGH_RISK = ("ADH", "ALH", "LCIS", "FEA", "radial scar", "papilloma", "phyllodes")
_TERMS = {plain(term): term for term in (*_MALIGNANT, *_BENIGN, *_HIGH_RISK)}
_LONGEST_NUMBER = 16
_BOTH_SIDES = ("b", "both", "bilateral")


@dataclass(frozen=True)
class Biopsies:
    labels: list[Label]
    window_days: int
    others_are_negative: bool
    rule: dict[str, Any]
    """For the audit trail. It holds only diagnoses that are our own terms."""


def read_table(data: bytes, choices: Choices) -> tuple[Table, dict[str, str]]:
    table, roles = columns.map_columns(
        data, COLUMNS, choices.pathology_columns, choices.pathology_sheet
    )
    return table, {
        each: role if role in COLUMNS else columns.IGNORE for each, role in roles.items()
    }


def list_diagnoses(table: Table) -> list[str]:
    """Each once, whatever its letter case."""
    found = {text.casefold(): text for text in table.parse("diagnosis", str).dropna()[::-1]}
    if len(found) > MAX_DIAGNOSES:
        raise InputError(f"The sheet has over {MAX_DIAGNOSES} different diagnoses. Group them.")
    return sorted(found.values(), key=str.casefold)


def diagnosis_truth(text: str, chosen: Mapping[str, bool | None]) -> bool | None:
    """Raises ValueError for a diagnosis that only the coordinator can place."""
    for diagnosis, malignant in chosen.items():
        if diagnosis.casefold() == text.casefold():
            return malignant
    if (term := _TERMS.get(plain(text))) and term not in _HIGH_RISK:
        return term in _MALIGNANT
    # A number or a letter may be any code, so only the plain words are taken as read.
    if len(text) > 3 and plain(text).isalpha():
        with suppress(ValueError):
            return truth.parse(text)
    raise ValueError("needs your choice of malignant, benign or unknown")


def read_biopsies(data: bytes, choices: Choices, name: str = "") -> Biopsies:
    table, _ = read_table(data, choices)
    if not ("diagnosis" in table and "side" in table) or not (
        "patient" in table or "accession" in table
    ):
        raise InputError(
            "The pathology sheet needs “diagnosis” and “side”, and “accession” or “patient”."
        )
    if not 0 <= choices.window_days <= MAX_WINDOW_DAYS:
        raise InputError(f"The window takes 0 to {MAX_WINDOW_DAYS} days.")
    diagnoses = list_diagnoses(table)
    truths = table.parse("diagnosis", lambda text: diagnosis_truth(text, choices.diagnoses))
    sides = table.parse(
        "side", lambda text: "B" if plain(text) in _BOTH_SIDES else parse_side(text)
    )
    names = [table.parse(column, identifier).fillna("") for column in ("patient", "accession")]
    references = [
        Reference(patient=patient, accession=accession, date=day, side=side or "")
        for patient, accession, day, side in zip(
            *names, read_dates(table, "date"), sides, strict=True
        )
    ]
    terms = table.parse("diagnosis", lambda text: _TERMS.get(plain(text)))
    labels = build_labels(
        name,
        table,
        reference=references,
        malignant=truths,
        attributes=[{"diagnosis": term} if term else {} for term in terms],
    )
    rule = {
        "window_days": choices.window_days,
        "others_are_negative": choices.others_are_negative,
        "diagnoses": {
            term: diagnosis_truth(text, choices.diagnoses)
            for text in diagnoses
            if (term := _TERMS.get(plain(text)))
        },
    }
    return Biopsies(labels, choices.window_days, choices.others_are_negative, rule)


def apply_biopsies(changes: Changes, biopsies: Biopsies, index: Index) -> None:
    by_breast: dict[int, list[Label]] = defaultdict(list)
    in_doubt: set[int] = set()
    for label in biopsies.labels:
        row = label.reference
        anywhere = replace(row, date=None, side=row.side.strip("B"))
        by_accession = _breasts(index, anywhere) if row.accession else set()
        of_patient = _breasts(index, replace(anywhere, accession=""))
        found = by_accession or _within_window(of_patient, row, biopsies.window_days)
        if not row.side:
            changes.note_rows("does not say which breast was biopsied", [label])
        elif not found:
            fault = "fits none of its patient’s exams" if of_patient else "matches no image"
            if not of_patient and (of_patient := _with_other_zeros(index, anywhere)):
                fault = "matches only with other leading zeros, which spreadsheets drop"
            changes.note_rows(fault, [label])
        for breast in found if row.side else ():
            by_breast[breast.pk].append(label)
        if label.malignant is not False:
            in_doubt |= {breast.pk for breast in by_accession | of_patient}
    for breast_id, rows in by_breast.items():
        _set_worst(changes, changes.breasts[breast_id], rows)
    changes.note(f"Breasts with a biopsy: {len(by_breast):,}.")
    if biopsies.others_are_negative and not by_breast:
        changes.note("No biopsy fits this dataset, so no breast was declared negative.")
    elif biopsies.others_are_negative:
        _declare_negative(changes, set(by_breast), in_doubt)


def _breasts(index: Index, row: Reference) -> set[Breast]:
    return {image.breast for image in index.images(row)}


def _with_other_zeros(index: Index, row: Reference) -> set[Breast]:
    """Too loose to join on, but enough to keep a cancer from being declared negative."""
    return {
        breast
        for width in range(_LONGEST_NUMBER + 1)
        for padded in (
            Reference(patient=row.patient and row.patient.lstrip("0").zfill(width)),
            Reference(accession=row.accession and row.accession.lstrip("0").zfill(width)),
        )
        for breast in _breasts(index, replace(padded, side=row.side))
    }


def _within_window(breasts: set[Breast], row: Reference, window_days: int) -> set[Breast]:
    """Those imaged on the biopsy's day or in the window before. Undated, a patient's only exam."""
    if row.date is None or any(breast.exam.date is None for breast in breasts):
        is_only = len({breast.exam_id for breast in breasts}) == 1
        return breasts if is_only and not row.accession else set()

    def follows(breast: Breast, day: date) -> bool:
        exam = breast.exam
        wait = shifted(day, exam.patient.record_key) - (exam.date or date.min)
        return timedelta(0) <= wait <= timedelta(window_days)

    return {breast for breast in breasts if follows(breast, row.date)}


def _set_worst(changes: Changes, breast: Breast, rows: list[Label]) -> None:
    malignant = worst(row.malignant for row in rows)
    earlier = breast.malignant
    is_biopsied = breast.truth_source == TruthSource.PATHOLOGY and not breast.is_corrected
    if is_biopsied and earlier is False and malignant is not False:
        changes.note_rows("is worse than an earlier sheet’s biopsy, and replaces it", rows)
        changes.set(breast, malignant=malignant)
    else:
        changes.offer_truth(breast, malignant, TruthSource.PATHOLOGY, rows)
    terms = {term for row in rows if row.malignant == malignant for term in row.attributes.values()}
    if terms and breast.malignant == malignant:
        changes.set(breast, attributes=breast.attributes | {"diagnosis": "/".join(sorted(terms))})


def _declare_negative(changes: Changes, biopsied: set[int], in_doubt: set[int]) -> None:
    """Not a breast that had a cancer at some other time, nor one that was read as malignant."""

    def organ(breast: Breast) -> tuple[int, str]:
        return changes.exams[breast.exam_id].patient_id, breast.side

    doubted = {organ(changes.breasts[pk]) for pk in in_doubt}
    counts: dict[str, int] = defaultdict(int)
    for breast in changes.breasts.values():
        is_settled = strength(breast.truth_source) > strength(TruthSource.NO_BIOPSY)
        if breast.pk in biopsied or breast.is_corrected or is_settled:
            continue
        if (is_doubted := organ(breast) in doubted) or judge(changes.dataset, breast.birads):
            changes.set(breast, malignant=None, truth_source=TruthSource.NO_BIOPSY)
            why = "another biopsy was not benign" if is_doubted else "BI-RADS calls them malignant"
            counts[f"Breasts without a biopsy left unknown, since {why}"] += 1
        else:
            changes.set(breast, malignant=False, truth_source=TruthSource.NO_BIOPSY)
            counts["Breasts declared negative for having no biopsy"] += 1
    for sentence, count in sorted(counts.items()):
        changes.note(f"{sentence}: {count:,}.")
