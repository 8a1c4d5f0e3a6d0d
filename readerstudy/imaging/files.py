"""Reading an image file by its content, whatever it is called."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.ExifTags import Base

from evaluation.errors import InputError
from readerstudy.imaging import greyscale
from readerstudy.imaging.dicom import grey_pixels, is_dicom, open_dicom, read_dicom
from readerstudy.imaging.header import read_identifiers
from readerstudy.imaging.masks import Mask, trace
from readerstudy.imaging.scan import Identifiers, Scan, check_size, hash_pixels

MAX_FILE_BYTES = 500_000_000
_FORMATS = ("PNG", "JPEG", "TIFF", "PPM")
_JPEG_COLOUR_NOISE = 8

# check_size applies our own limit before any pixel is decoded.
Image.MAX_IMAGE_PIXELS = None


def check_file_size(size_bytes: int) -> None:
    if size_bytes > MAX_FILE_BYTES:
        raise InputError(f"The file is above the limit of {MAX_FILE_BYTES // 10**6} MB.")


def read_image(data: bytes) -> Scan:
    """Raises InputError, with the reason, for anything but a displayable mammogram."""
    with _failures_explained():
        if is_dicom(data):
            return read_dicom(data)
        decoded, inverted = _decode_picture(data)
        pixels, tables = greyscale.resolve(decoded, inverted=inverted)
        if not ((pixels > 0) & (pixels < tables.highest)).any():
            raise InputError("It has only two grey levels. If it is a mask, name it in a sheet.")
        return Scan(pixels, tables, hash_pixels(decoded))


def peek_identifiers(data: bytes) -> Identifiers:
    """Without decoding any pixel."""
    with _failures_explained():
        return read_identifiers(open_dicom(data)) if is_dicom(data) else Identifiers()


def read_mask(data: bytes) -> Mask:
    with _failures_explained():
        if is_dicom(data):
            return trace(grey_pixels(open_dicom(data)))
        return trace(_decode_picture(data, may_be_colour=True)[0])


@contextmanager
def _failures_explained() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except UnidentifiedImageError:
        raise InputError("It is not a DICOM, PNG, JPEG, TIFF or PGM image.") from None
    except Exception as error:
        # Decoders fail on damaged files in every way, with messages that may quote the header.
        raise InputError(f"The file is damaged or cut short ({type(error).__name__}).") from None


def _decode_picture(data: bytes, may_be_colour: bool = False) -> tuple[NDArray, bool]:
    """Its grey values, and whether the lowest is white."""
    picture = Image.open(io.BytesIO(data), formats=_FORMATS)
    check_size(picture.height, picture.width)
    if picture.format == "TIFF" and getattr(picture, "n_frames", 1) > 1:
        raise InputError("It has several pages. Save each as a file of its own.")
    # Pillow applies a TIFF's "white is zero" to 8-bit pixels only.
    inverted = (
        picture.mode.startswith("I") and picture.getexif().get(Base.PhotometricInterpretation) == 0
    )
    ImageOps.exif_transpose(picture, in_place=True)
    if picture.mode.startswith(("I", "F")):
        values = np.asarray(picture)
        decoded = values.astype(np.uint16)
        if not np.array_equal(values, decoded):
            raise InputError("Its pixels are not whole numbers of up to 16 bits.")
    else:
        if picture.mode != "L" and not may_be_colour:
            red, green, blue = np.asarray(picture.convert("RGB"), np.int16).transpose(2, 0, 1)
            if max(abs(red - green).max(), abs(blue - green).max()) > _JPEG_COLOUR_NOISE:
                raise InputError("It is in colour, as screen captures and annotations are.")
        decoded = np.asarray(picture.convert("L"))
    return decoded, inverted
