"""A launched study of full-size exams, set up through the product's own interfaces."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from benchmarks.harness.client import Client
from benchmarks.harness.data import REFERENCE_DATA
from benchmarks.harness.processes import run_json
from readerstudy.demo.phantom_files import as_dicom, write_phantoms
from readerstudy.imaging.files import read_image
from readerstudy.imaging.hanging import hang

ROWS, COLUMNS, CASES = 4096, 3328, 8
STUDY = "/studies/1/"
_EXAM = REFERENCE_DATA / "mammograms/dicom/rsna/train_images/10011"
_FILES = {"R CC": 541722628, "L CC": 220375232, "R MLO": 1031443799, "L MLO": 270344397}


def import_exams(home: Path, scratch: Path) -> None:
    """Dataset 1 is phantoms to train on, and dataset 2 the exams to read."""
    small, large = scratch / "small", scratch / "large"
    list(write_phantoms(small, patients=12, seed=0))
    (large / "images").mkdir(parents=True)
    rng, sheet = np.random.default_rng(0), "file,truth\n"
    for name, number in _FILES.items():
        side, view = name.split()
        enlarged, noise_sd = _enlarged(_EXAM / f"{number}.dcm", side)
        for case in range(CASES):
            noisy = enlarged + noise_sd * rng.standard_normal(enlarged.shape, dtype=np.float32)
            pixels = np.where(enlarged > 0, noisy.clip(1, 4095), 0).astype(np.uint16)
            dataset = as_dicom(pixels, f"P{case}", side, view, spacing_mm=0.07)
            dataset.save_as(large / f"images/{case} {name}.dcm", enforce_file_format=True)
            sheet += f"{case} {name},{case % 2}\n"
    (large / "labels.csv").write_text(sheet)
    for folder in (small, large):
        options = ("--dataset", folder.name, "--labels", folder / "labels.csv")
        run_json(home, "import_images", folder / "images", *options)


def _enlarged(path: Path, side: str) -> tuple[NDArray, float]:
    """A real breast filling the frame, and the noise that enlarging smoothed away."""
    hung = hang(read_image(path.read_bytes()), side)
    left, _, right, _ = hung.breast_box
    breast = hung.pixels[:, left:right].astype(np.float32)
    steps = np.diff(breast)[breast[:, 1:] > 0]
    return cv2.resize(breast, (COLUMNS, ROWS)), float(np.median(np.abs(steps)))


def launch_study(address: str) -> Client:
    """Leaves the study open, and returns its one reader."""
    coordinator = Client(address)
    coordinator.set_up()
    coordinator.submit(
        "/models/train/", name="Tiny", datasets=1, preset="tiny", test_percent=0, seed=1
    )
    coordinator.wait_for_job("/models/1/")
    strata = [{"where": {"truth": t}, "count": CASES // 2} for t in ("malignant", "not malignant")]
    protocol = {
        "design": {"design": "separate"},
        "cases": {"datasets": ["large"], "strata": strata, "seed": 1},
        "room": {"checks_display": False},
    }
    coordinator.create_study("Benchmark", protocol)
    coordinator.resubmit(f"{STUDY}protocol/design/", model=1)
    coordinator.resubmit(f"{STUDY}protocol/cases/")
    reader = coordinator.invite(STUDY, "reader", "reader")
    coordinator.launch(STUDY)
    reader.join(STUDY)
    return reader
