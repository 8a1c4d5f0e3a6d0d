"""The allow-list: all that is taken from a DICOM header besides what displays the pixels.

No free text passes, since any field may hold a name.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from pydicom import Dataset

from readerstudy.imaging import kinds
from readerstudy.imaging.elements import text, values
from readerstudy.imaging.scan import Header, Identifiers

_VENDORS = {
    "Hologic": "hologic|lorad",
    "GE": "ge|gems|general electric",
    "Siemens": "siemens",
    "Fujifilm": r"fuji\w*",
    "Philips": "philips|sectra",
    "IMS Giotto": r"i\.?m\.?s|giotto",
    "Planmed": "planmed",
    "Canon": "canon|toshiba",
    "Agfa": "agfa",
    "Carestream": "carestream|kodak",
    "Konica Minolta": "konica",
    "Metaltronica": "metaltronica",
    "United Imaging": "uih|united imaging",
    "Phantom": "phantom",
}
_SECONDS_A_DAY = 86_400
_NEGLIGIBLE_COSINE = 0.1


def read_identifiers(dataset: Dataset) -> Identifiers:
    return Identifiers(
        patient=text(dataset, "PatientID"),
        study_uid=text(dataset, "StudyInstanceUID"),
        accession=text(dataset, "AccessionNumber"),
        series_uid=text(dataset, "SeriesInstanceUID"),
        sop_uid=text(dataset, "SOPInstanceUID"),
        date=_date(dataset, "StudyDate") or _date(dataset, "AcquisitionDate"),
    )


def read_header(dataset: Dataset) -> Header:
    identifiers = read_identifiers(dataset)
    return Header(
        identifiers=identifiers,
        side=kinds.side_of(dataset),
        view=kinds.view_of(dataset),
        tags=kinds.tags_of(dataset),
        orientation=_orientation(dataset),
        spacing_mm=_spacing_mm(dataset),
        vendor=_vendor(text(dataset, "Manufacturer")),
        age=_age(dataset, identifiers.date),
        acquired_seconds=_acquired_seconds(dataset, identifiers.date),
        is_capture=kinds.is_capture(dataset),
        has_burned_in_text=text(dataset, "BurnedInAnnotation").upper() == "YES",
    )


def _orientation(dataset: Dataset) -> tuple[str, str] | None:
    """Where rows and columns run. A tomosynthesis object gives cosines in place of letters."""
    if len(letters := values(dataset, "PatientOrientation")) == 2:
        return letters[0], letters[1]
    if len(cosines := values(dataset, "ImageOrientationPatient")) == 6:
        return _as_letters(cosines[:3]), _as_letters(cosines[3:])
    return None


def _as_letters(cosines: Sequence[float]) -> str:
    axes = sorted(zip(cosines, ("RL", "AP", "FH"), strict=True), key=lambda each: -abs(each[0]))
    return "".join(ends[cosine > 0] for cosine, ends in axes if abs(cosine) > _NEGLIGIBLE_COSINE)


def _spacing_mm(dataset: Dataset) -> float | None:
    """Size of a pixel in the breast. A PixelSpacing of its own is calibrated (PS3.3 10.7.1.1)."""
    spacing = [float(each) for each in values(dataset, "PixelSpacing") if each]
    detector = [float(each) for each in values(dataset, "ImagerPixelSpacing") if each]
    if detector and spacing in ([], detector):
        spacing = [each / kinds.magnification(dataset) for each in detector]
    # One number cannot describe oblong pixels, and a ruler in pixels beats a wrong one.
    is_square = spacing and 0 < max(spacing) < 1.01 * min(spacing)
    return spacing[0] if is_square else None


def _vendor(manufacturer: str) -> str:
    for vendor, words in _VENDORS.items():
        if re.search(rf"\b({words})\b", manufacturer, re.IGNORECASE):
            return vendor
    return "Other" if manufacturer else ""


def _age(dataset: Dataset, day: date | None) -> int | None:
    if stated := re.fullmatch(r"(\d{1,3})Y?", text(dataset, "PatientAge")):
        return int(stated[1]) or None
    born = _date(dataset, "PatientBirthDate")
    if born and day and born < day:
        return day.year - born.year - ((day.month, day.day) < (born.month, born.day))
    return None


def _acquired_seconds(dataset: Dataset, exam_day: date | None) -> int:
    for event in ("Acquisition", "Content"):
        if clock := re.match(r"(\d\d):?(\d\d):?(\d\d)?", text(dataset, f"{event}Time")):
            hours, minutes, seconds = map(int, clock.groups("0"))
            day = _date(dataset, f"{event}Date")
            # A week is enough to order retakes, and too little to reveal an unrelated date.
            days = min(max((day - exam_day).days, 0), 7) if day and exam_day else 0
            return days * _SECONDS_A_DAY + 3600 * hours + 60 * minutes + seconds
    return 0


def _date(dataset: Dataset, keyword: str) -> date | None:
    with suppress(ValueError):
        day = date.fromisoformat(text(dataset, keyword).replace(".", ""))
        # Anonymisers write 00010101 or 19000101 for “removed”.
        return day if day.year > 1900 else None
    return None
