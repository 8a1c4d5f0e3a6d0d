"""The two lesion models' CPU presets, benchmarked on hard phantoms of unseen patients."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pydicom

from benchmarks.harness.processes import run_json
from evaluation.metrics import performance
from evaluation.segmentation import pixel_auc
from inference.framing import fill
from inference.interface import Breast
from inference.multiragnet.model import load
from readerstudy.demo.phantom_files import write_phantoms

_PRESETS = ("multiragnet-cpu", "cascade-cpu")
_PATIENTS_AND_SEED = {"Training": (120, 1), "Test": (60, 3)}
_BELOW_MARKER = np.s_[64:]


def main(scratch: Path) -> None:
    home = scratch / "home"
    for name, (patients, seed) in _PATIENTS_AND_SEED.items():
        folder = scratch / name
        list(write_phantoms(folder, patients, seed, hard=True))
        labels = ("--labels", folder / "labels.csv")
        run_json(
            home, "import_images", folder / "images", "--dataset", name, "--site", name, *labels
        )
    for preset in _PRESETS:
        run_json(
            home, "train", preset, "--dataset", "Training", "--preset", preset, "--test-percent", 0
        )
    result = run_json(home, "benchmark", *_PRESETS, "--dataset", "Test")
    run_json(home, "export_model", _PRESETS[0], scratch / "model")
    figures = {
        model["name"]: {"auc": model["measures"]["auc"], "cost": model["cost"], **model["lesions"]}
        for model in result["models"]
    }
    extras = {
        "brightest_pixel_auc": brightest_pixel_auc(scratch / "Test"),
        "multiragnet_pixel_auc": mean_pixel_auc(scratch / "model/part-1", scratch / "Test"),
    }
    sys.stdout.write(json.dumps(figures | extras, indent=2) + "\n")


def brightest_pixel_auc(folder: Path) -> float:
    """Per breast, and below the side marker, which would tie every image."""
    sheet = pd.read_csv(folder / "labels.csv")
    sheet["brightest"] = [_pixels(folder, file)[_BELOW_MARKER].max() for file in sheet["file"]]
    breasts = sheet.groupby(sheet["file"].str.rsplit("_", n=1).str[0])
    malignant = breasts["truth"].first() == "malignant"
    return performance(malignant, breasts["brightest"].max(), malignant).auc


def mean_pixel_auc(part: Path, folder: Path) -> float:
    """Within the breast, over the images with a mass. Only the model itself has such a map."""
    model, aucs = load([part]), []
    sheet = pd.read_csv(folder / "labels.csv")
    for file, contour in sheet.loc[sheet["lesion type"] == "mass", ["file", "contour"]].to_numpy():
        _, side, view = Path(file).stem.split("_")
        pixels = _pixels(folder, file)
        reading = model.read([Breast(side, {view: pixels})])[0][view]
        fractions = np.array(contour.split(), dtype=float).reshape(-1, 2) / pixels.shape[::-1]
        frame, tissue = reading.frame, reading.frame.pixels > 0
        truth = fill([frame.to_frame(fractions)], frame.pixels.shape)
        aucs.append(pixel_auc(truth[tissue], reading.masks[0][tissue]))
    return float(np.mean(aucs))


def _pixels(folder: Path, file: str) -> np.ndarray:
    return (pydicom.dcmread(folder / "images" / file).pixel_array >> 4).astype(np.uint8)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
