"""ViTGEMC's settings and presets. Importing this does not import torch."""

from collections import Counter
from collections.abc import Hashable, Iterable, Set
from typing import Any

from evaluation.errors import InputError
from inference.interface import Schedule

FOLDS = 5


class Config(Schedule, frozen=True):
    description: str
    pretrained: bool = True
    view_rows: int
    """Each view is resized to this height and half this width, so that a pair is square."""
    embedder: str
    embedder_options: dict[str, Any] = {}
    neighbours: int = 9
    backbone: str
    backbone_options: dict[str, Any] = {}


PRESETS = {
    "cpu": Config(
        description="Pretrained ConvNeXt-Tiny, frozen. Minutes on a CPU.",
        view_rows=768,
        embedder="vit_small_patch16_224.augreg_in21k_ft_in1k",
        backbone="convnext_tiny.fb_in22k_ft_in1k",
    ),
    "paper": Config(
        description="The paper’s sizes: ConvNeXt-Base, fine-tuned. Needs a GPU.",
        view_rows=1024,
        embedder="vit_base_patch16_224.augreg2_in21k_ft_in1k",
        backbone="convnext_base.fb_in22k_ft_in1k",
        epochs=10,
    ),
    "tiny": Config(
        description="A tiny network from scratch, with no download. For phantoms.",
        pretrained=False,
        view_rows=256,
        embedder="vit_tiny_patch16_224",
        embedder_options={"img_size": 64, "depth": 2},
        backbone="resnet10t",
        backbone_options={
            "channels": (16, 24, 32, 48),
            "stem_width": 8,
            "output_stride": 16,
            "global_pool": "max",
        },
        epochs=16,
        batch_size=16,
        learning_rate=3e-3,
    ),
}


def check_trainable(datasets: Iterable[str], breasts: Set[tuple[str, Hashable, bool]]) -> None:
    """Every fold needs both classes. `breasts` holds a dataset, a patient and a truth."""
    patients = Counter((dataset, malignant) for dataset, _, malignant in breasts)
    for dataset in datasets:
        for malignant, kind in ((True, "a malignant"), (False, "a non-malignant")):
            if patients[dataset, malignant] < FOLDS:
                raise InputError(
                    f"Training needs at least {FOLDS} patients with {kind} breast in each dataset. "
                    f"“{dataset}” has {patients[dataset, malignant]} after holding patients out."
                )
