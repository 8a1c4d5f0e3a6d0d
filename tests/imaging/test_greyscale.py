"""Against the formulas of DICOM PS3.3 C.11, as pydicom implements them or as written out here."""

import io

import numpy as np
import pydicom
import pytest
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pydicom.pixels import apply_modality_lut, apply_voi_lut

from readerstudy.imaging.files import read_image
from readerstudy.imaging.greyscale import Greyscale
from tests.factories import dicom_file, picture_file

RAMP = np.arange(4096, dtype=np.uint16).reshape(64, 64)


def shown(content):
    scan = read_image(content)
    return Greyscale.from_json(scan.greyscale.as_json()).render(scan.pixels).astype(float)


@given(
    function=st.sampled_from(["LINEAR", "LINEAR_EXACT", "SIGMOID"]),
    centre=st.integers(-500, 4500),
    width=st.integers(40, 9000),
    slope=st.sampled_from([1, 0.5, 2, -1]),
    intercept=st.integers(-1000, 1000),
    signed=st.booleans(),
    inversion=st.sampled_from(
        [
            ("MONOCHROME2", None),
            ("MONOCHROME1", None),
            ("MONOCHROME1", "INVERSE"),
            ("MONOCHROME2", "INVERSE"),
        ]
    ),
)
def test_windows_follow_the_standard(function, centre, width, slope, intercept, signed, inversion):
    pixels = RAMP.astype(np.int16) - 2000 if signed else RAMP
    x = pixels.astype(float) * slope + intercept
    expected = {
        "LINEAR": np.clip((x - (centre - 0.5)) / (width - 1) + 0.5, 0, 1),
        "LINEAR_EXACT": np.clip((x - centre) / width + 0.5, 0, 1),
        "SIGMOID": 1 / (1 + np.exp(np.clip(-4 * (x - centre) / width, -50, 50))),
    }[function]
    if inversion != ("MONOCHROME2", None):
        expected = 1 - expected
    content = dicom_file(
        pixels,
        VOILUTFunction=function,
        WindowCenter=centre,
        WindowWidth=width,
        RescaleSlope=slope,
        RescaleIntercept=intercept,
        PhotometricInterpretation=inversion[0],
        PresentationLUTShape=inversion[1],
    )
    assert np.abs(shown(content) - 255 * expected).max() <= 0.501


@pytest.mark.parametrize(("bits", "stored_as"), [(12, "<u2"), (8, "<u2"), (8, "u1")])
def test_a_voi_table_is_preferred_to_the_window(bits, stored_as):
    entries = np.rint(np.linspace(0, 1, 1000) ** 2 * (2**bits - 1))
    item = pydicom.Dataset()
    item.add_new("LUTDescriptor", "US", [1000, 500, bits])
    item.add_new("LUTData", "OW", entries.astype(stored_as).tobytes())
    content = dicom_file(RAMP, VOILUTSequence=[item])
    expected = 255 * entries[np.clip(RAMP.astype(int) - 500, 0, 999)] / (2**bits - 1)
    assert np.abs(shown(content) - expected).max() <= 0.501
    assert [each.name for each in read_image(content).greyscale.windows] == ["Table 1", "Window 1"]


def test_padding_stays_black_even_where_the_window_would_light_it():
    grey = shown(
        dicom_file(
            RAMP,
            PhotometricInterpretation="MONOCHROME1",
            PixelPaddingValue=0,
            PixelPaddingRangeLimit=63,
        )
    )
    assert not grey[0].any()
    assert (grey[1] == 255).all()


def test_every_stored_value_stays_distinct():
    pixels = read_image(dicom_file(RAMP * 16, PhotometricInterpretation="MONOCHROME1")).pixels
    assert np.array_equal(pixels, 65520 - RAMP * 16)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM"])
def test_ordinary_images(kind):
    dim = (RAMP // 32 + 20).astype(np.uint8)
    assert np.array_equal(shown(picture_file(dim, kind)), dim)
    assert np.abs(shown(picture_file(RAMP, kind)) - RAMP / 4095 * 255).max() <= 0.501


def test_a_real_voi_table_matches_pydicom(data):
    content = (
        data / "mammograms/dicom/vendors/ge_essential_rmlo_jpeg-lossless_voilut.dcm"
    ).read_bytes()
    dataset = pydicom.dcmread(io.BytesIO(content))
    expected = apply_voi_lut(apply_modality_lut(dataset.pixel_array, dataset).astype(int), dataset)
    assert np.abs(shown(content) - expected / 4095 * 255).max() <= 1


def test_a_modality_table_comes_before_the_window():
    entries = np.rint(np.sqrt(np.arange(4096) / 4095) * 1000)
    item = pydicom.Dataset()
    item.add_new("LUTDescriptor", "US", [4096, 0, 16])
    item.add_new("LUTData", "OW", entries.astype("<u2").tobytes())
    content = dicom_file(RAMP, ModalityLUTSequence=[item], WindowCenter=500.5, WindowWidth=1001)
    assert np.abs(shown(content) - entries[RAMP] * 0.255).max() <= 0.501


def test_a_signed_voi_table_is_inverted_afterwards():
    entries = np.rint(np.linspace(0, 1, 1000) ** 2 * 4095)
    item = pydicom.Dataset()
    item.add_new("LUTDescriptor", "SS", [1000, -500, 12])
    item.add_new("LUTData", "US", entries.astype(int).tolist())
    pixels = RAMP.astype(np.int16) - 2000
    content = dicom_file(pixels, VOILUTSequence=[item], PhotometricInterpretation="MONOCHROME1")
    expected = 255 - 255 * entries[np.clip(pixels + 500, 0, 999)] / 4095
    assert np.abs(shown(content) - expected).max() <= 0.501


def test_render_writes_the_first_window_hung_the_standard_way(tmp_path):
    windows = {"WindowCenter": [2048, 1000], "WindowWidth": [4096, 500]}
    content = dicom_file(RAMP, PatientOrientation=r"P\R", **windows)
    (tmp_path / "in").write_bytes(content)
    call_command("render", tmp_path / "in", tmp_path / "out.png", stdout=io.StringIO())
    written = np.asarray(Image.open(tmp_path / "out.png"))
    assert np.abs(written - RAMP[:, ::-1] / 4095 * 255).max() <= 0.501
    assert len(read_image(content).greyscale.windows) == 2
