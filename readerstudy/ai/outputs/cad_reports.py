"""AI output as a DICOM Mammography CAD structured report (PS3.16, TID 4000)."""

import io
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from evaluation.errors import InputError
from readerstudy.ai.outputs.findings import Finding
from readerstudy.library.joining import Reference
from readerstudy.library.outlines import Outline, circle, parse_kind

_DCM = codes.DCM
_SCORES = (_DCM.ProbabilityOfCancer, _DCM.CertaintyOfFinding, _DCM.CertaintyOfFeature)
"""Best first. All are percentages."""
_NOT_LESIONS = (
    codes.cid6014.BreastComposition,
    codes.cid6014.BreastGeometry,
    codes.cid6014.ImageQuality,
    codes.cid6014.Nipple,
    codes.cid6014.NonLesion,
    codes.cid6014.SelectedRegion,
)
_POINT_MARK_PIXELS = 20


def read_cad_report(name: str, data: bytes) -> list[Finding]:
    try:
        root = pydicom.dcmread(io.BytesIO(data), stop_before_pixels=True)
        if root.get("SOPClassUID") != uid.MammographyCADSRStorage:
            raise InputError("It is DICOM, but not a Mammography CAD structured report.")
        report = _Report(name, root)
        if findings := [*report.images(), *report.marks(root, None)]:
            return findings
    except InputError:
        raise
    except Exception:  # pydicom parses lazily, and raises many kinds.
        raise InputError("Its CAD report is damaged or incomplete.") from None
    raise InputError("Its CAD report names no image.")


@dataclass(frozen=True)
class _Report:
    name: str
    root: Dataset

    def images(self) -> Iterator[Finding]:
        """Each image of its library was processed, unless the report says otherwise."""
        summary = _children(self.root, _DCM.CADProcessingAndFindingsSummary)[0]
        library = set(self._images_under(_children(self.root, _DCM.ImageLibrary)))
        failures = [i for i in _walk(self.root) if _is_named(i, _DCM.FailedDetections)]
        failed = set(self._images_under(failures))
        if _value(summary) == _DCM.NoAlgorithmsSucceededWithoutFindings or (
            failures and not failed
        ):
            failed = library
        successes = [i for i in _walk(self.root) if _is_named(i, _DCM.SuccessfulDetections)]
        processed = set(self._images_under(successes)) or library
        for image in sorted(library):
            where, reference = f"An image in {self.name}", Reference(file=image)
            yield Finding(
                where,
                reference,
                is_clear=True,
                has_failed=image in failed or image not in processed,
            )

    def marks(self, item: Dataset, score: float | None) -> Iterator[Finding]:
        """Those that a workstation must show. A part of a larger feature may take its score."""
        intents = map(_value, _children(item, _DCM.RenderingIntent))
        if any(
            each != _DCM.PresentationRequiredRenderingDeviceIsExpectedToPresent for each in intents
        ):
            return
        numbers = [number for name in _SCORES for number in _children(item, name)]
        if numbers and numbers[0].MeasuredValueSequence:
            score = float(numbers[0].MeasuredValueSequence[0].NumericValue)
        if not _is_named(item, _DCM.SingleImageFinding):
            for child in _children(item):
                yield from self.marks(child, score)
        elif _value(item) not in _NOT_LESIONS:
            shape = [*_children(item, _DCM.Outline), *_children(item, _DCM.Center)][0]
            is_mass = _value(item) == codes.cid6014.MammographyBreastDensity
            kind = "mass" if is_mass else parse_kind(_value(item).meaning)
            images = list(self._images_under([shape]))
            reference = Reference(file=images[0])
            yield Finding(f"A mark in {self.name}", reference, score, Outline(kind, _points(shape)))

    def _images_under(self, items: list[Dataset]) -> Iterator[str]:
        """SOP instance UIDs, whether they are given in place or by a path from the root."""
        for item in (each for top in items for each in _walk(top)):
            if "ReferencedContentItemIdentifier" in item:
                path, item = np.ravel(item.ReferencedContentItemIdentifier), self.root
                for number in path[1:]:
                    item = item.ContentSequence[int(number) - 1]
            if item.get("ValueType") == "IMAGE":
                yield str(item.ReferencedSOPSequence[0].ReferencedSOPInstanceUID)


def _points(shape: Dataset) -> NDArray[np.float64]:
    points = np.array(shape.GraphicData, dtype=float).reshape(-1, 2)
    if shape.GraphicType == "CIRCLE":
        return points[0] + circle(0, 0, float(np.linalg.norm(points[1] - points[0])))
    if shape.GraphicType == "ELLIPSE":
        half_axes = (points[1::2] - points[::2]) / 2
        return points.mean(axis=0) + circle(0, 0, 1) @ half_axes
    if len(points) > 2:
        return points
    return np.array(
        [points.min(axis=0) - _POINT_MARK_PIXELS, points.max(axis=0) + _POINT_MARK_PIXELS]
    )


def _walk(item: Dataset) -> Iterator[Dataset]:
    yield item
    for child in _children(item):
        yield from _walk(child)


def _children(item: Dataset, name: Code | None = None) -> list[Dataset]:
    return [c for c in item.get("ContentSequence", []) if name is None or _is_named(c, name)]


def _is_named(item: Dataset, name: Code) -> bool:
    return any(_code(each) == name for each in item.get("ConceptNameCodeSequence", []))


def _value(item: Dataset) -> Code:
    return _code(item.ConceptCodeSequence[0])


def _code(item: Dataset) -> Code:
    """pydicom's codes compare equal across the old SRT and the present SCT schemes."""
    return Code(item.get("CodeValue", ""), item.CodingSchemeDesignator, item.CodeMeaning)
