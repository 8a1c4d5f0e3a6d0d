"""Reading a DICOM mammogram."""

import io
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pydicom
from pydicom import Dataset, uid
from pydicom.multival import MultiValue

from evaluation.errors import InputError
from readerstudy.imaging import greyscale
from readerstudy.imaging.decoders import decode_pixels
from readerstudy.imaging.scan import Scan, check_size, hash_pixels, parse_side, parse_view

# Digitised film and computed radiography carry the general X-ray modalities.
_MODALITIES = ("", "MG", "RG", "CR", "DX", "OT")
_VIEW_CODES = {"R-10242": "CC", "399162004": "CC", "R-10226": "MLO", "399368009": "MLO"}
# Other explanations are free text, which could tell a reader anything.
_WINDOW_NAMES = ("Normal", "Harder", "Softer")

# pydicom's warnings quote header values, which would put identifiers in the logs.
pydicom.config.settings.reading_validation_mode = pydicom.config.IGNORE


def is_dicom(data: bytes) -> bool:
    return data[128:132] == b"DICM"


def read_dicom(data: bytes) -> Scan:
    dataset = pydicom.dcmread(io.BytesIO(data))
    if reason := _reason_to_set_aside(dataset):
        raise InputError(reason)
    check_size(dataset.Rows, dataset.Columns)
    decoded = decode_pixels(dataset)
    slope = _number(dataset, "RescaleSlope") or 1
    intercept = _number(dataset, "RescaleIntercept") or 0
    pixels, tables = greyscale.resolve(
        decoded,
        _table_curves(dataset) + _window_curves(dataset),
        to_modality=lambda values: values * slope + intercept,
        inverted=dataset.PhotometricInterpretation == "MONOCHROME1"
        or dataset.get("PresentationLUTShape") == "INVERSE",
        padding=_padding(dataset),
    )
    orientation = _values(dataset, "PatientOrientation")
    age = _text(dataset, "PatientAge")
    return Scan(
        pixels=pixels,
        greyscale=tables,
        pixel_hash=hash_pixels(decoded),
        side=_first(parse_side, _text(dataset, "ImageLaterality"), _text(dataset, "Laterality")),
        view=_view(dataset),
        orientation=(orientation[0], orientation[1]) if len(orientation) == 2 else None,
        spacing_mm=_spacing_mm(dataset),
        manufacturer=_text(dataset, "Manufacturer")[:64],
        age=int(age[:3]) if age[:3].isdecimal() and age[3:] == "Y" else None,
        patient_id=_text(dataset, "PatientID"),
        exam_id=_text(dataset, "StudyInstanceUID"),
    )


def _reason_to_set_aside(dataset: Dataset) -> str | None:
    sop_class = dataset.get("SOPClassUID")
    image_type = " ".join(_values(dataset, "ImageType"))
    views = dataset.get("ViewCodeSequence") or []
    reasons = {
        "It is a report or another object without an image.": "Rows" not in dataset,
        "It is not a mammogram: its modality is another.": (
            _text(dataset, "Modality") not in _MODALITIES
        ),
        "It is tomosynthesis, or a synthetic view made from it.": (
            sop_class == uid.BreastTomosynthesisImageStorage
            or (_number(dataset, "NumberOfFrames") or 1) > 1
            or "TOMO" in image_type
            or "GENERATED_2D" in image_type
        ),
        "It is a raw image (FOR PROCESSING), not meant for display.": (
            sop_class == uid.DigitalMammographyXRayImageStorageForProcessing
            or _text(dataset, "PresentationIntentType") == "FOR PROCESSING"
        ),
        "It has no pixel data.": not dataset.get("PixelData"),
        "It is in colour, as screen captures are.": (
            not _text(dataset, "PhotometricInterpretation").startswith("MONOCHROME")
        ),
        "It is a spot, magnified or other modified view, which can give the answer away.": any(
            view.get("ViewModifierCodeSequence") for view in views
        ),
        "It declares burned-in text, which can identify the patient.": (
            _text(dataset, "BurnedInAnnotation") == "YES"
        ),
        "Its grey scale (over 16 bits, or a Modality LUT Sequence) is not supported.": (
            (_number(dataset, "BitsAllocated") or 0) > 16 or dataset.get("ModalityLUTSequence")
        ),
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def _table_curves(dataset: Dataset) -> list[tuple[str, greyscale.Curve]]:
    curves = []
    for number, item in enumerate(dataset.get("VOILUTSequence") or [], start=1):
        length, first_input, bits = item.LUTDescriptor
        length = length % 2**16 or 2**16
        if isinstance(item.LUTData, bytes):
            word = "<u2" if dataset.file_meta.TransferSyntaxUID.is_little_endian else ">u2"
            entries = np.frombuffer(item.LUTData, dtype=word)
        else:
            entries = np.array(item.LUTData, dtype="<u2", ndmin=1)
        if bits == 8 and len(entries) < length:
            entries = entries.astype("<u2").view(np.uint8)[:length]
        name = _window_name("Table", number, _text(item, "LUTExplanation"))
        curves.append((name, greyscale.table_curve(entries, first_input, bits)))
    return curves


def _window_curves(dataset: Dataset) -> list[tuple[str, greyscale.Curve]]:
    function = _text(dataset, "VOILUTFunction")
    explanations = dict(enumerate(_values(dataset, "WindowCenterWidthExplanation"), start=1))
    windows = zip(_values(dataset, "WindowCenter"), _values(dataset, "WindowWidth"), strict=False)
    return [
        (
            _window_name("Window", number, explanations.get(number, "")),
            greyscale.window_curve(float(centre), float(width), function),
        )
        for number, (centre, width) in enumerate(windows, start=1)
        if width > 0
    ]


def _window_name(kind: str, number: int, explanation: str) -> str:
    name = explanation.capitalize()
    return f"{name} {kind.lower()}" if name in _WINDOW_NAMES else f"{kind} {number}"


def _padding(dataset: Dataset) -> tuple[int, int] | None:
    value, limit = dataset.get("PixelPaddingValue"), dataset.get("PixelPaddingRangeLimit")
    return None if value is None else (value, value if limit is None else limit)


def _view(dataset: Dataset) -> str:
    spellings = [
        _VIEW_CODES.get(_text(code, "CodeValue"), _text(code, "CodeMeaning"))
        for code in dataset.get("ViewCodeSequence") or []
    ]
    # CBIS-DDSM keeps the view in PatientOrientation.
    spellings += [_text(dataset, "ViewPosition"), _text(dataset, "PatientOrientation")]
    return _first(parse_view, *spellings)


def _spacing_mm(dataset: Dataset) -> float | None:
    """Size of a pixel in the breast. A PixelSpacing of its own is calibrated (PS3.3 10.7.1.1)."""
    calibrated, detector = _number(dataset, "PixelSpacing"), _number(dataset, "ImagerPixelSpacing")
    if detector and calibrated in (None, detector):
        return detector / (_number(dataset, "EstimatedRadiographicMagnificationFactor") or 1)
    return calibrated or None


def _first(parse: Callable[[str], str], *spellings: str) -> str:
    for spelling in spellings:
        with suppress(ValueError):
            return parse(spelling)
    return ""


def _values(dataset: Dataset, keyword: str) -> list[Any]:
    value = dataset.get(keyword)
    if value is None or value == "":
        return []
    return list(value) if isinstance(value, MultiValue | list) else [value]


def _text(dataset: Dataset, keyword: str) -> str:
    return "\\".join(map(str, _values(dataset, keyword))).strip()


def _number(dataset: Dataset, keyword: str) -> float | None:
    return next(map(float, _values(dataset, keyword)), None)
