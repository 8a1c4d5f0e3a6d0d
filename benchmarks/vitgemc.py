"""A DICOM pair to a probability and heatmap at the paper's sizes, beside the paper's way.

No trained weights are published, so both use ImageNet backbones under the same random linear
head, and route between two experts.
"""

import copy
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
import torch
from numpy.typing import NDArray
from pydicom.pixels.processing import apply_voi_lut
from pytorch_grad_cam import GradCAMPlusPlus
from pytorch_grad_cam.utils.image import scale_cam_image
from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget

from benchmarks.harness.data import REFERENCE_DATA
from benchmarks.harness.timing import speed_up, timed
from inference.calibration import Calibration
from inference.classifier.head_fitting import linear_head
from inference.classifier.model import Classifier
from inference.classifier.preprocess import crop_views, network_images
from inference.interface import Breast, Prediction
from inference.networks import as_grey, as_input, best_device, create_network, frozen
from inference.vitgemc.config import PRESETS
from inference.vitgemc.model import Expert, ViTGEMC, embed
from readerstudy.imaging.files import read_image
from readerstudy.imaging.hanging import hang

_EXAM = REFERENCE_DATA / "mammograms/dicom/rsna/train_images/10011"
_LEFT_BREAST = {"CC": _EXAM / "220375232.dcm", "MLO": _EXAM / "270344397.dcm"}
_CONFIG = PRESETS["paper"]


def measure() -> dict[str, Any]:
    model, embedder, eager = _models()
    ours, our_seconds = timed(lambda: _our_way(model), repeats=5)
    (probability, heatmap), their_seconds = timed(lambda: _papers_way(embedder, eager), repeats=2)

    joined = np.hstack([each.values for each in ours.heatmaps.values()])
    errors = {
        "probability_error": abs(ours.probability - probability),
        "heatmap_error": float(
            abs(scale_cam_image(scale_cam_image([joined], heatmap.shape)) - heatmap).max()
        ),
    }
    if max(errors.values()) > 1e-3:
        raise RuntimeError(f"The two ways disagree: {errors}")
    return speed_up(
        our_seconds, their_seconds, "eager torch and grad-cam", device=best_device().type, **errors
    )


def _models() -> tuple[ViTGEMC, Any, Any]:
    rng = np.random.default_rng(0)
    backbone = create_network(_CONFIG.backbone, {}, pretrained=True)
    channels = backbone.num_features
    features = rng.normal(size=(40, 2 * channels)).astype(np.float32)
    head = linear_head(features, np.arange(40) % 2 == 0)
    head.weights[channels:] = 0  # The paper's network pools by the mean alone.
    eager = copy.deepcopy(backbone).to(memory_format=torch.contiguous_format)
    eager.reset_classifier(1)
    eager.head.norm.reset_parameters()  # Our heads take its scale and shift into their weights.
    eager.head.fc.load_state_dict(
        {"weight": torch.tensor(head.weights[None, :channels]), "bias": torch.tensor(head.bias)}
    )

    embedder = create_network(_CONFIG.embedder, {}, pretrained=True)
    plain_embedder = copy.deepcopy(embedder)
    banks = rng.normal(size=(2, 5000, embedder.num_features)).astype(np.float32)
    classifier = Classifier(_CONFIG, backbone, head, Calibration())
    experts = [Expert(name, classifier, bank) for name, bank in zip("AB", banks, strict=True)]
    return (
        ViTGEMC(frozen(embedder), _CONFIG.neighbours, experts),
        plain_embedder,
        eager.to(best_device()),
    )


def _our_way(model: ViTGEMC) -> Prediction:
    scans = {view: read_image(path.read_bytes()) for view, path in _LEFT_BREAST.items()}
    views = {view: scan.greyscale.render(hang(scan, "L").pixels) for view, scan in scans.items()}
    return model.predict([Breast("L", views)])[0]


def _papers_way(embedder: Any, eager: Any) -> tuple[float, NDArray]:
    views = {view: _windowed(path) for view, path in _LEFT_BREAST.items()}
    crops = crop_views(Breast("L", views), _CONFIG.view_rows).pixels
    embed(embedder, crops)
    images = as_input(as_grey(network_images(crops, joined=True)), eager).contiguous()
    with torch.no_grad():
        probability = float(eager(images).sigmoid())
    with GradCAMPlusPlus(eager, [eager.stages[-1]]) as explain:
        return probability, explain(images, [ClassifierOutputTarget(0)])[0]


def _windowed(path: Path) -> NDArray[np.uint8]:
    dataset = pydicom.dcmread(path)
    shown = apply_voi_lut(dataset.pixel_array, dataset) / (2**dataset.BitsStored - 1)
    return np.rint(255 * shown).astype(np.uint8)
