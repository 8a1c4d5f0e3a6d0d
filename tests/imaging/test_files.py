import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

from evaluation.errors import InputError
from readerstudy.imaging.files import read_image
from readerstudy.imaging.hanging import hang
from readerstudy.imaging.levels import build_levels, decode_level, encode_level, level_shape
from tests.factories import breast_pixels, dicom_file, picture_file

LEFT = breast_pixels(0, highest=4095)


@given(arrays(np.uint16, array_shapes(min_dims=2, max_dims=2, max_side=21)))
def test_levels_are_lossless_and_have_the_announced_shapes(pixels):
    for level, reduced in enumerate(build_levels(pixels)):
        assert np.array_equal(
            decode_level(encode_level(reduced), level_shape(*pixels.shape, level)), reduced
        )


def test_levels_are_box_averages():
    half = list(build_levels(LEFT))[1]
    assert np.abs(half - LEFT.reshape(48, 2, 32, 2).mean(axis=(1, 3))).max() <= 0.5


@pytest.mark.parametrize(
    ("stored", "orientation"),
    [
        (LEFT, r"A\R"),
        (LEFT[:, ::-1], r"P\R"),
        (LEFT[::-1], r"A\L"),
        (LEFT[::-1, ::-1], r"P\HL"),
        (LEFT.T, r"R\A"),
        (LEFT[:, ::-1], None),
        (LEFT, None),
    ],
)
def test_a_left_breast_hangs_the_same_however_it_was_stored(stored, orientation):
    assert np.array_equal(
        hang(read_image(dicom_file(stored, PatientOrientation=orientation)), "L").pixels, LEFT
    )


def test_a_scanners_bright_bar_is_no_chest_wall():
    pixels = np.pad(breast_pixels(0, shape=(300, 200)), ((0, 0), (0, 100)))
    pixels[:, -45:] = 255
    assert np.array_equal(hang(read_image(picture_file(pixels)), "L").pixels, pixels)


@pytest.mark.parametrize("step", [1, -1])
def test_a_drooping_breast_that_overflows_the_film_hangs_by_its_axilla(step):
    y, x = np.indices((300, 300))
    inside = (y > (x - 200).clip(0) / 2) & (y < 200 + x / 2)
    pixels = np.uint8(inside * np.random.default_rng(0).integers(150, 255, inside.shape))
    assert np.array_equal(hang(read_image(picture_file(pixels[:, ::step])), "L").pixels, pixels)


def test_real_images_hang_by_their_tissue_alone(data):
    """INbreast is stored the standard way. Every MIAS film was scanned from behind."""
    inbreast = (data / "mammograms/images/inbreast").glob("*.jpg")
    mias = (data / "mammograms/images/mias").glob("mdb*")
    at_right = {path: "_R_" in path.name for path in inbreast}
    at_right |= {path: int(path.stem[3:]) % 2 == 1 for path in mias}
    found = {
        path: hang(read_image(path.read_bytes()), "L").turn.flipped_horizontally
        for path in at_right
    }
    assert (len(found), found) == (554, at_right)


def test_the_box_holds_the_breast_and_not_the_label():
    pixels = np.pad(breast_pixels(0, shape=(300, 150)), ((0, 0), (0, 150)))
    pixels[10:14, 250:290] = 255
    left, _, right, _ = hang(read_image(picture_file(pixels)), "R").breast_box
    assert 160 < left <= 180
    assert right == 300


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "not a DICOM"),
        (dicom_file(LEFT)[:-500], "damaged"),
        (picture_file(LEFT)[:-500], "damaged"),
        (dicom_file(LEFT * 0), "blank"),
        (dicom_file(LEFT, Modality="US"), "modality"),
        (dicom_file(LEFT, Rows=60000, Columns=60000), "limit"),
        (dicom_file(LEFT, Modality="CR", BodyPartExamined="CHEST"), "another part"),
        (picture_file(np.uint8(LEFT > 0) * 255), "mask"),
        (picture_file(np.dstack([breast_pixels(seed) for seed in range(3)])), "colour"),
    ],
    ids=range(9),
)
def test_what_is_set_aside(content, reason):
    with pytest.raises(InputError, match=reason):
        read_image(content)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.integers(132, 900), st.integers(0, 255))
def test_a_damaged_header_gives_an_image_or_a_reason(at, value):
    content = bytearray(dicom_file(LEFT))
    content[at] = value
    try:
        scan = read_image(bytes(content))
    except InputError:
        return
    assert scan.greyscale.render(hang(scan, "L").pixels).ndim == 2


@pytest.mark.parametrize(
    ("name", "millimetres"), [("calibrated_pixel_spacing", 50), ("imager_spacing_only", 67)]
)
def test_200_pixels_measure_what_the_test_card_says(data, name, millimetres):
    scan = read_image((data / f"mammograms/dicom/spacing/{name}.dcm").read_bytes())
    assert round(200 * scan.header.spacing_mm) == millimetres


def test_the_pixel_hash_survives_transcoding(data):
    names = ("rsna/train_images/10011/541722628.dcm", "transcoded/rsna_541722628_jpeg-ls.dcm")
    one, other = (read_image((data / "mammograms/dicom" / name).read_bytes()) for name in names)
    assert one.pixel_hash == other.pixel_hash


def saved(pixels, kind, **options):
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, kind, **options)
    return buffer.getvalue()


def test_ordinary_images_are_read_as_their_tags_say():
    on_its_side = Image.Exif()
    on_its_side[0x0112] = 6
    assert np.array_equal(read_image(saved(np.rot90(LEFT), "PNG", exif=on_its_side)).pixels, LEFT)
    white_is_zero = saved(LEFT.max() - LEFT, "TIFF", tiffinfo={262: 0})
    assert np.array_equal(read_image(white_is_zero).pixels, LEFT)
    with pytest.raises(InputError, match="several pages"):
        read_image(saved(LEFT, "TIFF", save_all=True, append_images=[Image.fromarray(LEFT)]))
