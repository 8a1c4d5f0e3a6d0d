"""A folder of phantoms as a hospital would hand it over: DICOM files and a label sheet."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import imagecodecs
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset
from pydicom.encaps import encapsulate

from readerstudy.demo import phantoms

_ORIENTATIONS = {"LCC": r"A\R", "RCC": r"P\L", "LMLO": r"A\FR", "RMLO": r"P\FL"}


def write_phantoms(folder: Path, patients: int, seed: int, *, hard: bool = False) -> Iterator[int]:
    """Write `images/` and `labels.csv`, yielding the number of patients done.

    Every other patient has one cancer. In `hard` phantoms, brightness does not give it away.
    """
    (folder / "images").mkdir(parents=True, exist_ok=True)
    rows = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for done, own in enumerate(
            pool.map(partial(_write_patient, folder, seed, hard), range(patients))
        ):
            rows += own
            yield done + 1
    pd.DataFrame(rows).to_csv(folder / "labels.csv", index=False)


def _write_patient(folder: Path, seed: int, hard: bool, number: int) -> list[dict[str, str]]:
    rng = np.random.default_rng([seed, number])
    anatomy, patient = phantoms.Anatomy.draw(rng, hard=hard), f"PHANTOM-{number:04}"
    cancer_side = rng.choice(["L", "R"]) if number % 2 else None
    rows = []
    for side in ("R", "L"):
        lesion, category = None, "1"
        if side == cancer_side:
            cancer = rng.choice(phantoms.MALIGNANT_LESIONS, p=(0.6, 0.25, 0.15))
            lesion = phantoms.Lesion.draw(str(cancer), rng, hard=hard)
            category = rng.choice(["4B", "4C", "5", "5"])
        elif rng.uniform() < (0.4 if hard else 0.25):
            lesion = phantoms.Lesion.draw(phantoms.BENIGN_LESION, rng, hard=hard)
            category = rng.choice(["2", "3"])
        kind = lesion.kind.replace(phantoms.BENIGN_LESION, "mass") if lesion else ""
        for view in ("CC", "MLO"):
            pixels, outline = phantoms.draw_view(anatomy, view, lesion, rng)
            if side == "R":
                pixels, outline[:, 0] = np.fliplr(pixels).copy(), phantoms.COLUMNS - outline[:, 0]
            _add_marker(pixels, side, view)
            name = f"{patient}_{side}_{view}"
            as_dicom(pixels, patient, side, view).save_as(
                folder / f"images/{name}.dcm", enforce_file_format=True
            )
            rows.append(
                {
                    "file": f"{name}.dcm",
                    "truth": "malignant" if side == cancer_side else "benign",
                    "BI-RADS": category,
                    "density": "ABCD"[int(anatomy.density * 4)],
                    "lesion type": kind,
                    "contour": " ".join(f"{each:g}" for each in outline.ravel()),
                }
            )
    return rows


def _add_marker(pixels: NDArray[np.uint16], side: str, view: str) -> None:
    """As on real images. Without it a lesion would be the brightest pixel, and set the scale."""
    marker = np.zeros((40, 110), dtype=np.uint8)
    cv2.putText(marker, f"{side}-{view}", (4, 28), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 255, 2)
    left = 20 if side == "R" else phantoms.COLUMNS - 130
    pixels[20:60, left : left + 110] = marker.astype(np.uint16) * 16


def as_dicom(
    pixels: NDArray[np.uint16],
    patient: str,
    side: str,
    view: str,
    spacing_mm: float = phantoms.SPACING_MM,
) -> Dataset:
    """A 12-bit mammogram For Presentation, compressed with lossless JPEG-LS."""
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.JPEGLSLossless
    header: dict[Any, Any] = {
        "SOPClassUID": uid.DigitalMammographyXRayImageStorageForPresentation,
        "SOPInstanceUID": uid.generate_uid(entropy_srcs=[patient, side, view]),
        "SeriesInstanceUID": uid.generate_uid(entropy_srcs=[patient, side, view, "series"]),
        "StudyInstanceUID": uid.generate_uid(entropy_srcs=[patient]),
        "PatientID": patient,
        "Modality": "MG",
        "Manufacturer": "readerstudy phantom",
        "PresentationIntentType": "FOR PRESENTATION",
        "ImageLaterality": side,
        "ViewPosition": view,
        "PatientOrientation": _ORIENTATIONS[side + view],
        "ImagerPixelSpacing": [spacing_mm, spacing_mm],
        "Rows": pixels.shape[0],
        "Columns": pixels.shape[1],
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 16,
        "BitsStored": 12,
        "HighBit": 11,
        "PixelRepresentation": 0,
        "WindowCenter": 1800,
        "WindowWidth": 3200,
    }
    dataset.update(header)
    frame = imagecodecs.jpegls_encode(np.ascontiguousarray(pixels))
    dataset.add_new("PixelData", "OB", encapsulate([bytes(frame)]))
    return dataset
