"""What kind of object a DICOM file is: its view, its tags, or why it is no mammogram to read."""

import re
from collections.abc import Callable
from contextlib import suppress

from pydicom import Dataset, uid

from readerstudy.imaging.elements import items, number, text
from readerstudy.imaging.scan import parse_side, parse_view

# Digitised film and computed radiography carry the general X-ray modalities.
_MODALITIES = ("", "MG", "RG", "CR", "DX", "OT", "SC")
# Contact views reach about 1.1; magnification stands start at 1.5.
_MAGNIFIED_FROM = 1.3


def _codes(**meanings: str) -> dict[str, str]:
    return {code: meaning for meaning, codes in meanings.items() for code in codes.split()}


# PS3.16 CID 4014 and 4015, each as its SNOMED CT code and the older SNOMED RT one.
_VIEWS = _codes(
    CC="399162004 R-10242",
    MLO="399368009 R-10226",
    ML="399260004 R-10224",
    LM="399352003 R-10228",
    LMO="399099002 R-10230",
    FB="399196006 R-10244",
    SIO="399188001 R-102D0",
    ISO="441555000 R-40AAA",
    XCCL="399192008 R-1024A",
    XCCM="399101009 R-1024B",
    specimen="127457009 G-8310",
)
_MODIFIERS = _codes(
    spot="399055006 R-102D7",
    magnified="399163009 R-102D6",
    ID="399209000 R-102D5",
    AT="399011000 R-102D1",
    CV="399161006 R-102D2",
)
_WORDS = {
    "specimen": r"specimen",
    "spot": r"spot(mag)?|[LR]?S(CC|MLO?|LM)",
    "magnified": r"(spot)?mag\d*|magnif\w*|[LR]?S?M(CC|MLO?|LM)",
    "biopsy": r"biops\w*|stereo\w*|scout|(pre|post) ?(fire|biopsy|marker)|locali[sz]ation",
    "synthetic": r"generated 2d|[CS] ?view|V ?preview|(intelligent|insight) ?2d|synthe\w+",
    "modified": r"recombined|subtraction|(pre|post) contrast|high energy|rolled|tangential",
}
_AI_WORDS = (
    r"AI|CAD[etx]?|heat ?map|screen ?(save|shot|capture)|lunit|transpara|screenpoint|icad|profound"
    r"|mammoscreen|therapixel|kheiron|vara|imagechecker|deephealth|curemetrix|volpara"
)


def side_of(dataset: Dataset) -> str:
    keywords = ("ImageLaterality", "FrameLaterality", "Laterality")
    return _first(parse_side, *(text(dataset, keyword) for keyword in keywords))


def view_of(dataset: Dataset) -> str:
    spellings = [
        _VIEWS.get(text(code, "CodeValue"), text(code, "CodeMeaning"))
        for code in items(dataset, "ViewCodeSequence")
    ]
    # CBIS-DDSM keeps the view in PatientOrientation.
    spellings += [text(dataset, "ViewPosition"), text(dataset, "PatientOrientation")]
    view, modifiers = _first(parse_view, *spellings), _modifiers(dataset)
    if "ID" in modifiers and view in ("CC", "MLO"):
        return f"{view}ID"
    return next((each for each in ("AT", "CV") if each in modifiers), view)


def tags_of(dataset: Dataset) -> tuple[str, ...]:
    """The kinds of image that can give the answer away, as the library's `Tag` names them."""
    views = items(dataset, "ViewCodeSequence")
    described = " ".join(
        [text(dataset, "ImageType", "SeriesDescription", "ViewPosition", "PaddleDescription")]
        + [text(view, "CodeMeaning") for view in views]
    )
    coded = _modifiers(dataset) | {_VIEWS.get(text(view, "CodeValue")) for view in views}
    tags = {tag for tag, words in _WORDS.items() if tag in coded or _says(described, words)}
    if magnification(dataset) >= _MAGNIFIED_FROM:
        tags.add("magnified")
    # One tile of a large breast must not pass for the whole view (C.8.11.7).
    if text(dataset, "PartialView") == "YES":
        tags.add("modified")
    if items(dataset, "BiopsyTargetSequence") or _says(
        text(dataset, "StudyDescription"), _WORDS["biopsy"]
    ):
        tags.add("biopsy")
    if _is_ai_capture(dataset):
        tags.add("ai_capture")
    return tuple(sorted(tags))


def magnification(dataset: Dataset) -> float:
    """As stated, or from the two distances whose ratio it is (C.8.11.5)."""
    detector, patient = (number(dataset, f"DistanceSourceTo{to}") for to in ("Detector", "Patient"))
    ratio = detector / patient if detector and patient and 0 < patient <= detector else 1
    return number(dataset, "EstimatedRadiographicMagnificationFactor") or ratio


def reason_to_set_aside(dataset: Dataset) -> str | None:
    sop_class, tags = dataset.get("SOPClassUID"), tags_of(dataset)
    is_tomosynthesis = (
        sop_class == uid.BreastTomosynthesisImageStorage
        or "TOMO" in text(dataset, "ImageType")
        or (is_capture(dataset) and _says(text(dataset, "SeriesDescription"), r"tomo\w*"))
    )
    reasons = {
        "It is a report or another object without an image.": "Rows" not in dataset,
        "It is not a mammogram: its modality is another.": (
            text(dataset, "Modality") not in _MODALITIES
        ),
        "It is not a mammogram: it shows another part of the body.": (
            text(dataset, "Modality") in ("RG", "CR", "DX")
            and text(dataset, "BodyPartExamined").upper() not in ("", "BREAST")
        ),
        "It is tomosynthesis, or another object with several frames.": (
            (number(dataset, "NumberOfFrames") or 1) > 1
            or (is_tomosynthesis and not {"synthetic", "ai_capture"} & set(tags))
        ),
        "It is a raw image (FOR PROCESSING), not meant for display.": (
            sop_class == uid.DigitalMammographyXRayImageStorageForProcessing
            or text(dataset, "PresentationIntentType") == "FOR PROCESSING"
        ),
        "It is a quality-control image.": text(dataset, "QualityControlImage") == "YES",
        "It is a lesion’s mask or crop.": (
            text(dataset, "SeriesDescription") in ("ROI mask images", "cropped images")
        ),
        "It has no pixel data.": not dataset.get("PixelData"),
        "Its pixels have more than 16 bits.": (number(dataset, "BitsAllocated") or 0) > 16,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def is_capture(dataset: Dataset) -> bool:
    """Secondary Capture in any of its forms. That alone says little: scanned film is one."""
    return f"{text(dataset, 'SOPClassUID')}.".startswith(f"{uid.SecondaryCaptureImageStorage}.")


def is_colour(dataset: Dataset) -> bool:
    return not text(dataset, "PhotometricInterpretation").startswith("MONOCHROME")


def _is_ai_capture(dataset: Dataset) -> bool:
    maker = text(dataset, "SeriesDescription", "ImageType", "Manufacturer", "ManufacturerModelName")
    is_derived = is_capture(dataset) or "SECONDARY" in text(dataset, "ImageType")
    return is_colour(dataset) or (is_derived and _says(maker, _AI_WORDS))


def _modifiers(dataset: Dataset) -> set[str]:
    return {
        _MODIFIERS.get(text(modifier, "CodeValue"), "modified")
        for view in items(dataset, "ViewCodeSequence")
        for modifier in items(view, "ViewModifierCodeSequence")
    }


def _says(description: str, words: str) -> bool:
    return bool(re.search(rf"\b({words})\b", re.sub(r"[_-]", " ", description), re.IGNORECASE))


def _first(parse: Callable[[str], str], *spellings: str) -> str:
    for spelling in spellings:
        with suppress(ValueError):
            return parse(spelling)
    return ""
