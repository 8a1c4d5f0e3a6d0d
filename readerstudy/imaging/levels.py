"""Display levels: the image at 1, 1/2, 1/4 and 1/8 size, each losslessly compressed.

Levels are box averages, because sampling would drop calcifications. A level is gzip around the
zigzag-coded differences from the pixel above, all low bytes and then all high bytes, so browsers
unpack it natively. `viewer/decode.js` reads the same format.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from isal import igzip
from numpy.typing import NDArray

LEVELS = 4


def level_shape(rows: int, columns: int, level: int) -> tuple[int, int]:
    return -(-rows // 2**level), -(-columns // 2**level)


def build_levels(pixels: NDArray[np.uint16]) -> Iterator[NDArray[np.uint16]]:
    yield pixels
    for _ in range(1, LEVELS):
        rows, columns = pixels.shape
        # Even sizes keep every level's pixel exactly over its block of the full image.
        even = cv2.copyMakeBorder(pixels, 0, rows % 2, 0, columns % 2, cv2.BORDER_REPLICATE)
        halved = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        pixels = np.asarray(halved, dtype=np.uint16)
        yield pixels


def encode_level(pixels: NDArray[np.uint16]) -> bytes:
    differences = pixels.view(np.int16).copy()
    differences[1:] -= pixels.view(np.int16)[:-1]
    zigzag = ((differences << 1) ^ (differences >> 15)).view(np.uint16)
    planes = np.empty((2, *pixels.shape), dtype=np.uint8)
    planes[0], planes[1] = zigzag, zigzag >> 8
    # ISA-L packs these planes eight times as fast as libdeflate, into 2% more bytes.
    return igzip.compress(planes.ravel().data, compresslevel=2, mtime=0)


def decode_level(data: bytes, shape: tuple[int, int]) -> NDArray[np.uint16]:
    low, high = np.frombuffer(igzip.decompress(data), dtype=np.uint8).reshape(2, *shape)
    zigzag = high.astype(np.uint16) << 8 | low
    return np.cumsum((zigzag >> 1) ^ -(zigzag & 1), axis=0, dtype=np.uint16)
