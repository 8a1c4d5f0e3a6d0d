"""Reading an image file by its content, whatever it is called."""

import io

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.ExifTags import Base

from evaluation.errors import InputError
from readerstudy.imaging import greyscale
from readerstudy.imaging.dicom import is_dicom, read_dicom
from readerstudy.imaging.scan import Scan, check_size, hash_pixels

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
    try:
        return read_dicom(data) if is_dicom(data) else _read_picture(data)
    except InputError:
        raise
    except UnidentifiedImageError:
        raise InputError("It is not a DICOM, PNG, JPEG, TIFF or PGM image.") from None
    except Exception as error:
        # Decoders fail on damaged files in every way, with messages that may quote the header.
        raise InputError(f"The file is damaged or cut short ({type(error).__name__}).") from None


def _read_picture(data: bytes) -> Scan:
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
        if picture.mode != "L":
            red, green, blue = np.asarray(picture.convert("RGB"), np.int16).transpose(2, 0, 1)
            if max(abs(red - green).max(), abs(blue - green).max()) > _JPEG_COLOUR_NOISE:
                raise InputError("It is in colour, as screen captures and annotations are.")
        decoded = np.asarray(picture.convert("L"))
    return Scan(*greyscale.resolve(decoded, inverted=inverted), pixel_hash=hash_pixels(decoded))
