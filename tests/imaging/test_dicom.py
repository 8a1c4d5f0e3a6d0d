"""Transfer syntaxes, and what a header says that an image is."""

import io

import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.encaps import encapsulate
from pydicom.sr.codedict import codes

from evaluation.errors import InputError
from readerstudy.imaging.files import read_image
from tests.factories import breast_pixels, dicom_file

DEEP, SHALLOW = breast_pixels(0, highest=4095), breast_pixels(0)
CAPTURE = {"SOPClassUID": uid.SecondaryCaptureImageStorage}


def rewritten(pixels, syntax, frame=None, **header):
    dataset = pydicom.dcmread(io.BytesIO(dicom_file(DEEP, **header)))
    dataset.BitsAllocated = 8 * pixels.itemsize
    dataset.BitsStored = 12 if pixels.itemsize == 2 else 8
    dataset.HighBit = dataset.BitsStored - 1
    dataset.PixelData = pixels.astype(
        pixels.dtype.newbyteorder("<>"[not syntax.is_little_endian])
    ).tobytes()
    if syntax == uid.RLELossless:
        dataset.compress(syntax)
    elif frame is not None:
        dataset.add_new("PixelData", "OB", encapsulate([bytes(frame)]))
    dataset.file_meta.TransferSyntaxUID = syntax
    buffer = io.BytesIO()
    copy = pydicom.Dataset(dict(dataset))
    copy.file_meta = dataset.file_meta
    copy.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


def jpeg(pixels, **options):
    return imagecodecs.jpeg8_encode(pixels, bitspersample=12 if pixels is DEEP else 8, **options)


@pytest.mark.parametrize(
    ("syntax", "pixels", "frame", "error"),
    [
        (uid.ImplicitVRLittleEndian, DEEP, None, 0),
        (uid.ExplicitVRLittleEndian, SHALLOW, None, 0),
        (uid.ExplicitVRBigEndian, DEEP, None, 0),
        (uid.DeflatedExplicitVRLittleEndian, DEEP, None, 0),
        (uid.RLELossless, DEEP, None, 0),
        (uid.JPEGBaseline8Bit, SHALLOW, jpeg(SHALLOW, level=100), 2),
        (uid.JPEGExtended12Bit, DEEP, jpeg(DEEP, level=100), 2),
        (uid.JPEGLossless, DEEP, jpeg(DEEP, lossless=True, predictor=6), 0),
        (uid.JPEGLosslessSV1, DEEP, jpeg(DEEP, lossless=True, predictor=1), 0),
        (uid.JPEGLSLossless, DEEP, imagecodecs.jpegls_encode(DEEP), 0),
        (uid.JPEGLSNearLossless, DEEP, imagecodecs.jpegls_encode(DEEP, level=2), 2),
        (uid.JPEG2000Lossless, DEEP, imagecodecs.jpeg2k_encode(DEEP, codecformat="j2k"), 0),
        (uid.HTJ2KLossless, DEEP, imagecodecs.htj2k_encode(DEEP, reversible=True), 0),
    ],
    ids=lambda value: value.keyword if isinstance(value, uid.UID) else "",
)
def test_every_transfer_syntax_gives_the_pixels(syntax, pixels, frame, error):
    stored = read_image(rewritten(pixels, syntax, frame)).pixels
    assert np.abs(stored.astype(int) - pixels).max() <= error


def test_a_file_without_preamble_or_meta_information():
    content = rewritten(DEEP, uid.ImplicitVRLittleEndian)
    meta_end = 144 + int.from_bytes(content[140:144], "little")
    assert np.array_equal(read_image(content[meta_end:]).pixels, DEEP)


def coded(view, *modifiers):
    def item(code):
        return item_of(CodeValue=code.value, CodeMeaning="In another language")

    found = item(view)
    found.ViewModifierCodeSequence = [item(modifier) for modifier in modifiers]
    return {"ViewCodeSequence": [found], "ViewPosition": None}


def item_of(**elements):
    item = pydicom.Dataset()
    item.update(elements)
    return item


CC, MODIFIERS = codes.cid4014.CranioCaudal, codes.cid4015


@pytest.mark.parametrize(
    ("header", "view", "tags"),
    [
        (coded(codes.cid4014.LateroMedial), "LM", ()),
        (coded(CC, MODIFIERS.ImplantDisplaced), "CCID", ()),
        (
            coded(CC, MODIFIERS.SpotCompression, MODIFIERS.Magnification),
            "CC",
            ("magnified", "spot"),
        ),
        (coded(CC, MODIFIERS.RolledMedial), "CC", ("modified",)),
        (coded(codes.cid4014.TissueSpecimenFromBreast), "", ("specimen",)),
        ({"ViewPosition": "LMLO"}, "MLO", ()),
        ({"EstimatedRadiographicMagnificationFactor": 1.8}, "CC", ("magnified",)),
        ({"EstimatedRadiographicMagnificationFactor": 1.073}, "CC", ()),
        ({"PaddleDescription": "7.5CM SPOT"}, "CC", ("spot",)),
        ({"ImageType": r"ORIGINAL\PRIMARY\STEREO_SCOUT"}, "CC", ("biopsy",)),
        ({"StudyDescription": "MG post-biopsy clip check"}, "CC", ("biopsy",)),
        ({"ImageType": r"DERIVED\PRIMARY\TOMOSYNTHESIS\GENERATED_2D"}, "CC", ("synthetic",)),
        ({"SeriesDescription": "L CC C-View"}, "CC", ("synthetic",)),
        ({"Manufacturer": "Lunit", **CAPTURE}, "CC", ("ai_capture",)),
        ({"SeriesDescription": "full mammogram images", **CAPTURE}, "CC", ()),
        ({"SeriesDescription": "Screening with CAD"}, "CC", ()),
    ],
)
def test_views_and_tags(header, view, tags):
    found = read_image(dicom_file(DEEP, **header)).header
    assert (found.view, found.tags) == (view, tags)


def test_a_colour_capture_is_tagged_and_kept_in_grey():
    colour = {"PhotometricInterpretation": "RGB", "SamplesPerPixel": 3, "PlanarConfiguration": 0}
    scan = read_image(rewritten(np.dstack([SHALLOW] * 3), uid.ExplicitVRLittleEndian, **colour))
    assert scan.header.tags == ("ai_capture",)
    assert np.array_equal(scan.greyscale.render(scan.pixels), SHALLOW)


def test_a_synthetic_view_in_a_tomosynthesis_object():
    groups = item_of(
        FrameAnatomySequence=[item_of(FrameLaterality="R")],
        FrameVOILUTSequence=[item_of(WindowCenter=1000, WindowWidth=1)],
    )
    content = dicom_file(
        DEEP,
        SOPClassUID=uid.BreastTomosynthesisImageStorage,
        ImageType=r"DERIVED\PRIMARY\TOMOSYNTHESIS\GENERATED_2D",
        SharedFunctionalGroupsSequence=[groups],
        **dict.fromkeys(("ImageLaterality", "WindowCenter", "WindowWidth")),
    )
    scan = read_image(content)
    assert (scan.header.side, scan.header.tags) == ("R", ("synthetic",))
    assert np.array_equal(scan.greyscale.render(scan.pixels), 255 * (DEEP >= 1000))


@pytest.mark.parametrize(
    ("header", "field", "value"),
    [
        ({"Manufacturer": "HOLOGIC, Inc."}, "vendor", "Hologic"),
        ({"Manufacturer": "Dr George"}, "vendor", "Other"),
        ({"PatientAge": "053Y"}, "age", 53),
        ({"PatientBirthDate": "19600302", "StudyDate": "20200301"}, "age", 59),
        ({"ImagerPixelSpacing": [0.1, 0.2]}, "spacing_mm", None),
        ({"ImagerPixelSpacing": None}, "spacing_mm", None),
        ({"ImageLaterality": None, "Laterality": "R"}, "side", "R"),
    ],
)
def test_what_is_taken_from_the_header(header, field, value):
    assert getattr(read_image(dicom_file(DEEP, **header)).header, field) == value


@pytest.mark.parametrize(
    ("header", "tags"),
    [
        ({"PartialView": "YES"}, ("modified",)),
        ({"ImageType": r"ORIGINAL\PRIMARY\POST_CONTRAST\\LOW_ENERGY"}, ("modified",)),
        ({"SeriesDescription": "L CC MAG1.8"}, ("magnified",)),
        ({"DistanceSourceToDetector": 700, "DistanceSourceToPatient": 389}, ("magnified",)),
        ({"DistanceSourceToDetector": 700, "DistanceSourceToPatient": 650}, ()),
    ],
)
def test_what_must_not_pass_for_a_standard_view(header, tags):
    assert read_image(dicom_file(DEEP, **header)).header.tags == tags


def test_direction_cosines_stand_in_for_the_letters():
    cosines = [0, -1, 0, -0.6, 0, -0.8]
    file = dicom_file(DEEP, PatientOrientation=None, ImageOrientationPatient=cosines)
    assert read_image(file).header.orientation == ("A", "FR")


@pytest.mark.parametrize("other", [DEEP.T.copy(), np.tile(DEEP, (3, 3))])
def test_a_frame_of_another_size_than_its_header_is_refused(other):
    with pytest.raises(InputError, match="damaged"):
        read_image(rewritten(DEEP, uid.JPEGLSLossless, imagecodecs.jpegls_encode(other)))


def test_a_colour_jpeg_is_converted_once():
    frame = imagecodecs.jpeg8_encode(np.dstack([SHALLOW] * 3), level=100)
    colour = {
        "SamplesPerPixel": 3,
        "PlanarConfiguration": 0,
        "PhotometricInterpretation": "YBR_FULL_422",
    }
    scan = read_image(rewritten(SHALLOW, uid.JPEGBaseline8Bit, frame, **colour))
    assert abs(scan.pixels.astype(int) - SHALLOW).max() <= 2
