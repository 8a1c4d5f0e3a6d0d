"""Reading a DICOM mammogram's pixels and grey scale."""

import io

import cv2
import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.pixels.processing import apply_color_lut

from evaluation.errors import InputError
from readerstudy.imaging import greyscale, kinds
from readerstudy.imaging.decoders import decode_pixels
from readerstudy.imaging.elements import items, number, text, values
from readerstudy.imaging.header import read_header
from readerstudy.imaging.scan import Scan, check_size, hash_pixels

# Other explanations are free text, which could tell a reader anything.
_WINDOW_NAMES = ("Normal", "Harder", "Softer")
_FUNCTIONAL_GROUPS = (
    "FrameAnatomySequence",
    "FrameVOILUTSequence",
    "PixelMeasuresSequence",
    "PlaneOrientationSequence",
    "PixelValueTransformationSequence",
)

# pydicom's warnings quote header values, which would put identifiers in the logs.
pydicom.config.settings.reading_validation_mode = pydicom.config.IGNORE


def is_dicom(data: bytes) -> bool:
    """Older archives leave out the preamble, and start at an element of group 0002 or 0008."""
    return data[128:132] == b"DICM" or data[:2] in (b"\x02\x00", b"\x08\x00")


def open_dicom(data: bytes) -> Dataset:
    dataset = pydicom.dcmread(io.BytesIO(data), force=True)
    if "TransferSyntaxUID" not in dataset.file_meta:
        is_implicit, _ = dataset.original_encoding
        dataset.file_meta.TransferSyntaxUID = (
            uid.ImplicitVRLittleEndian if is_implicit else uid.ExplicitVRLittleEndian
        )
    # A synthetic view may be a tomosynthesis object of one frame, with its header in these groups.
    for scope in ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"):
        for groups in items(dataset, scope)[:1]:
            for keyword in _FUNCTIONAL_GROUPS:
                for group in items(groups, keyword):
                    dataset.update(group)
    return dataset


def read_dicom(data: bytes) -> Scan:
    dataset = open_dicom(data)
    if reason := kinds.reason_to_set_aside(dataset):
        raise InputError(reason)
    decoded = grey_pixels(dataset)
    if kinds.is_colour(dataset):
        return Scan(*greyscale.resolve(decoded), hash_pixels(decoded), read_header(dataset))
    pixels, tables = greyscale.resolve(
        decoded,
        _table_curves(dataset) + _window_curves(dataset),
        to_modality=_modality_curve(dataset),
        inverted=dataset.PhotometricInterpretation == "MONOCHROME1"
        or dataset.get("PresentationLUTShape") == "INVERSE",
        padding=_padding(dataset),
    )
    return Scan(pixels, tables, hash_pixels(decoded), read_header(dataset))


def grey_pixels(dataset: Dataset) -> NDArray:
    check_size(dataset.Rows, dataset.Columns)
    decoded = decode_pixels(dataset)
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        decoded = apply_color_lut(decoded, dataset)
    return cv2.cvtColor(decoded, cv2.COLOR_RGB2GRAY) if decoded.ndim == 3 else decoded


def _modality_curve(dataset: Dataset) -> greyscale.Curve:
    for item in items(dataset, "ModalityLUTSequence"):
        entries, first_input, _ = _lookup_table(dataset, item)
        return greyscale.table_curve(entries, first_input)
    slope = number(dataset, "RescaleSlope") or 1
    intercept = number(dataset, "RescaleIntercept") or 0
    return lambda stored: stored * slope + intercept


def _table_curves(dataset: Dataset) -> list[tuple[str, greyscale.Curve]]:
    curves = []
    for at, item in enumerate(items(dataset, "VOILUTSequence"), start=1):
        entries, first_input, bits = _lookup_table(dataset, item)
        brightness = np.minimum(entries / (2**bits - 1), 1)
        name = _window_name("Table", at, text(item, "LUTExplanation"))
        curves.append((name, greyscale.table_curve(brightness, first_input)))
    return curves


def _lookup_table(dataset: Dataset, item: Dataset) -> tuple[NDArray, int, int]:
    """Its entries, first input value and bits (C.11.1.1.1). 8-bit entries may be two to a word."""
    length, first_input, bits = item.LUTDescriptor
    length = length % 2**16 or 2**16
    if isinstance(item.LUTData, bytes):
        word = "<u2" if dataset.file_meta.TransferSyntaxUID.is_little_endian else ">u2"
        entries = np.frombuffer(item.LUTData, dtype=word)
    else:
        entries = np.array(item.LUTData, dtype="<u2", ndmin=1)
    if bits == 8 and len(entries) < length:
        entries = entries.astype("<u2").view(np.uint8)[:length]
    return entries, first_input, bits


def _window_curves(dataset: Dataset) -> list[tuple[str, greyscale.Curve]]:
    function = text(dataset, "VOILUTFunction")
    explanations = dict(enumerate(values(dataset, "WindowCenterWidthExplanation"), start=1))
    windows = zip(values(dataset, "WindowCenter"), values(dataset, "WindowWidth"), strict=False)
    return [
        (
            _window_name("Window", at, explanations.get(at, "")),
            greyscale.window_curve(float(centre), float(width), function),
        )
        for at, (centre, width) in enumerate(windows, start=1)
        if width > 0
    ]


def _window_name(kind: str, at: int, explanation: str) -> str:
    name = explanation.capitalize()
    return f"{name} {kind.lower()}" if name in _WINDOW_NAMES else f"{kind} {at}"


def _padding(dataset: Dataset) -> tuple[int, int] | None:
    value, limit = dataset.get("PixelPaddingValue"), dataset.get("PixelPaddingRangeLimit")
    return None if value is None else (value, value if limit is None else limit)
