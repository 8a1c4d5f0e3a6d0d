"""The two lesion models' CPU presets, benchmarked on hard phantoms of unseen patients.

While changing a model, name `Validation`, so that the test phantoms stay unseen.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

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
_PATIENTS_AND_SEED = {"Training": (120, 1), "Validation": (60, 2), "Test": (60, 41)}
_BELOW_MARKER = np.s_[64:]


def main(scratch: Path, unseen: str = "Test") -> None:
    _import_phantoms(scratch, "Training")
    for preset in _PRESETS:
        options = ("--dataset", "Training", "--preset", preset, "--test-percent", 0)
        run_json(scratch / "home", "train", preset, *options)
    sys.stdout.write(json.dumps(measure(scratch, unseen), indent=2) + "\n")


def measure(scratch: Path, unseen: str) -> dict[str, Any]:
    _import_phantoms(scratch, unseen)
    result = run_json(scratch / "home", "benchmark", *_PRESETS, "--dataset", unseen)
    run_json(scratch / "home", "export_model", _PRESETS[0], scratch / "model")
    figures = {
        model["name"]: {"auc": model["measures"]["auc"], "cost": model["cost"], **model["lesions"]}
        for model in result["models"]
    }
    return figures | {
        "brightest_pixel_auc": brightest_pixel_auc(scratch / unseen),
        "multiragnet_pixel_auc": mean_pixel_auc(scratch / "model/part-1", scratch / unseen),
    }


def _import_phantoms(scratch: Path, name: str) -> None:
    folder = scratch / name
    list(write_phantoms(folder, *_PATIENTS_AND_SEED[name], hard=True))
    options = ("--dataset", name, "--site", name, "--labels", folder / "labels.csv")
    run_json(scratch / "home", "import_images", folder / "images", *options)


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
        main(Path(temporary), *sys.argv[1:])
