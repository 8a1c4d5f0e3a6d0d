"""imagecodecs as a pydicom decoder plugin: faster than GDCM, and it reads 12-bit JPEG."""

import os
from collections.abc import Callable
from functools import partial

import imagecodecs
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.pixels.decoders.base import DecodeRunner, get_decoder
from pydicom.pixels.utils import pixel_array

_CODECS: dict[str, Callable[..., NDArray]] = {
    **dict.fromkeys(uid.JPEGTransferSyntaxes, imagecodecs.jpeg8_decode),
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, imagecodecs.jpegls_decode),
    **dict.fromkeys(
        (uid.JPEG2000Lossless, uid.JPEG2000, uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K),
        # By far the slowest, and the only one that can share an image between cores.
        partial(imagecodecs.jpeg2k_decode, numthreads=min(os.cpu_count() or 1, 4)),
    ),
}
_PLUGIN = "imagecodecs"


def is_available(syntax: str) -> bool:
    return syntax in _CODECS


def decode_frame(frame: bytes, runner: DecodeRunner) -> bytearray:
    # No more room than the header asks for, since its size is the one that was checked.
    room = bytearray(2 * runner.rows * runner.columns * runner.samples_per_pixel)
    pixels = _CODECS[runner.transfer_syntax](frame, out=room)
    if pixels.shape[:2] != (runner.rows, runner.columns):
        raise ValueError("The compressed frame is of another size than the header says.")
    if pixels.ndim == 3 and runner.transfer_syntax in uid.JPEGTransferSyntaxes:
        runner.set_option("photometric_interpretation", "RGB")  # libjpeg has converted it.
    runner.set_option("bits_allocated", 8 * pixels.itemsize)
    return bytearray(pixels.data)


def decode_pixels(dataset: Dataset) -> NDArray:
    # pydicom would try this plugin last unless it is named.
    plugin = _PLUGIN if is_available(dataset.file_meta.TransferSyntaxUID) else ""
    return pixel_array(dataset, decoding_plugin=plugin)


for _syntax in _CODECS:
    get_decoder(_syntax).add_plugin(_PLUGIN, (__name__, decode_frame.__name__))
