"""One 512 × 512 image to class, mask and neighbours, beside the same network in eager torch.

No trained weights are published, so both have an ImageNet encoder under the same random layers.
"""

import copy
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
import torch

from benchmarks.harness.data import REFERENCE_DATA
from benchmarks.harness.timing import speed_up, timed
from inference.calibration import Calibration
from inference.interface import Breast
from inference.multiragnet.config import PRESETS
from inference.multiragnet.model import ViTMultiRagNet, create
from inference.multiragnet.preprocess import Template, frame_views
from inference.networks import best_device, frozen

_IMAGE = REFERENCE_DATA / "mammograms/images/mias/mdb001.pgm"
_CONFIG = PRESETS["paper"]
_BANK_SIZE = 2500


def measure() -> dict[str, Any]:
    full = np.asarray(cv2.imread(str(_IMAGE), cv2.IMREAD_GRAYSCALE))
    breast = Breast("R", {"MLO": cv2.resize(full, (512, 512)).astype(np.uint8)})
    torch.manual_seed(0)
    network = create(_CONFIG, _BANK_SIZE, pretrained=True)
    network.bank.embeddings.normal_()
    template = Template.fit(each.pixels for each in frame_views(breast, _CONFIG.shape).values())
    plain = copy.deepcopy(network).to(memory_format=torch.contiguous_format)
    model = ViTMultiRagNet(frozen(network), template, [""] * _BANK_SIZE, Calibration())
    eager = replace(model, network=plain)

    ours, our_seconds = timed(lambda: model.read([breast])[0]["MLO"], repeats=7)
    theirs, their_seconds = timed(lambda: eager.read([breast])[0]["MLO"], repeats=7)
    errors = {
        "logit_error": abs(ours.logit - theirs.logit),
        "mask_error": float(abs(ours.masks - theirs.masks).max()),
    }
    if max(errors.values()) > 1e-3 or ours.similar.keys() != theirs.similar.keys():
        raise RuntimeError(f"The two ways disagree: {errors}")
    return speed_up(our_seconds, their_seconds, "eager torch", device=best_device().type, **errors)
