# ruff: noqa: N999 (The module takes the benchmark’s name.)
"""`import`: 200 full-size JPEG-lossless images into the library, against only decoding them.

The baseline needs GDCM, installed or in the folder that `GDCM_PATH` names.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import imagecodecs
import numpy as np
import pydicom
from pydicom.encaps import encapsulate
from pydicom.uid import generate_uid

from benchmarks.harness.data import REFERENCE_DATA
from benchmarks.harness.processes import run_json
from readerstudy.imaging.decoders import decode_pixels
from readerstudy.imaging.files import read_image
from readerstudy.imaging.scan import hash_pixels

IMAGES, REPEATS = 200, 3
_REAL = REFERENCE_DATA / "mammograms/dicom/vendors/ge_essential_rmlo_jpeg-lossless_voilut.dcm"
_ONLY_DECODE = """
import pathlib, sys, numpy, pydicom.pixels
for file in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    pixels = pydicom.pixels.pixel_array(file, decoding_plugin="gdcm")
numpy.save(sys.argv[2], pixels)
"""


def measure() -> dict[str, Any]:
    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        last = _write_images(scratch / "images")
        for _ in range(REPEATS):
            ours.append(_time_import(scratch))
            theirs += _time_decoding(scratch)
        if theirs:
            decoded = hash_pixels(np.load(scratch / "last.npy"))
            if decoded != read_image(last.read_bytes()).pixel_hash:
                raise RuntimeError("GDCM decodes other pixels.")
    return {
        "value": median(ours) / median(theirs) if theirs else None,
        "unit": "× the time of only decoding with pydicom and GDCM",
        "median_seconds": median(ours),
        "seconds": ours,
        "baseline_seconds": theirs,
    }


def _write_images(folder: Path) -> Path:
    """A real mammogram, moved a row further each time so that none is a duplicate."""
    folder.mkdir()
    dataset = pydicom.dcmread(_REAL)
    pixels = decode_pixels(dataset)
    for at in range(IMAGES):
        frame = imagecodecs.jpeg8_encode(
            np.roll(pixels, at, axis=0), lossless=True, predictor=1, bitspersample=12
        )
        dataset.PixelData = encapsulate([bytes(frame)])
        dataset.PatientID, dataset.SOPInstanceUID = f"P{at}", generate_uid()
        dataset.save_as(file := folder / f"{at:03}.dcm")
    return file


def _time_import(scratch: Path) -> float:
    """Into a new data folder, so starting Django and creating the database count too."""
    with tempfile.TemporaryDirectory(dir=scratch) as home:
        start = time.perf_counter()
        report = run_json(Path(home), "import_images", scratch / "images", "--dataset", "Timed")
        seconds = time.perf_counter() - start
    if report["images"] != IMAGES:
        raise RuntimeError(f"Not every image was imported: {report['rejected'][:1]}")
    return seconds


def _time_decoding(scratch: Path) -> list[float]:
    environment = os.environ | {"PYTHONPATH": os.environ.get("GDCM_PATH", "")}
    python = [sys.executable, "-c"]
    if subprocess.run([*python, "import gdcm"], env=environment, capture_output=True).returncode:
        return []
    start = time.perf_counter()
    arguments = (scratch / "images", scratch / "last.npy")
    subprocess.run([*python, _ONLY_DECODE, *arguments], env=environment, check=True)
    return [time.perf_counter() - start]
