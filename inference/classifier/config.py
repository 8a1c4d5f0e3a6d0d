"""A classifier's settings, and the baselines. Importing this does not import torch."""

from typing import Literal, Self

from pydantic import NonNegativeFloat, model_validator

from inference.settings import NetworkName, NetworkOptions, Rows, Schedule, Settings


class Config(Settings, Schedule, frozen=True):
    """With no epochs the backbone stays as it was pretrained, and only the head is fitted."""

    view_rows: Rows
    """Each view is resized to this height and half this width."""
    views_joined: bool = True
    backbone: NetworkName
    backbone_options: NetworkOptions = {}
    pretrained: bool = True
    mixup_alpha: NonNegativeFloat = 0.2
    head: Literal["best", "linear", "adaboost"] = "best"
    use_lesions: bool = False
    """Where cancers are marked, the linear head may add a classifier of single cells."""

    @model_validator(mode="after")
    def _cells_fit_the_views(self) -> Self:
        if self.use_lesions and self.views_joined and self.view_rows % 64:
            raise ValueError("use_lesions on joined views needs view_rows in multiples of 64")
        return self

    @property
    def image_shape(self) -> tuple[int, int]:
        return self.view_rows, self.view_rows if self.views_joined else self.view_rows // 2


_FROZEN = Config(
    description="Pretrained ResNet-50, frozen. Minutes on a CPU.",
    view_rows=768,
    views_joined=False,
    backbone="resnet50.a1_in1k",
    head="linear",
    use_lesions=True,
)
_SWIN = {"backbone": "swin_tiny_patch4_window7_224.ms_in1k", "view_rows": 896}

PRESETS = {
    "cpu": _FROZEN,
    "resnet50": _FROZEN.changed(
        {"description": "ResNet-50, fine-tuned. Needs a GPU.", "epochs": 10, "batch_size": 8}
    ),
    "swin-t": _FROZEN.changed(
        {"description": "Swin-T, fine-tuned. Needs a GPU.", "epochs": 10, "batch_size": 8} | _SWIN
    ),
    "tiny": Config(
        description="A tiny network from scratch, with no download. For phantoms.",
        view_rows=256,
        backbone="resnet10t",
        backbone_options={
            "channels": (16, 24, 32, 48),
            "stem_width": 8,
            "output_stride": 16,
            "global_pool": "max",
        },
        pretrained=False,
        epochs=16,
        batch_size=16,
        learning_rate=3e-3,
        warm_up=0.3,
        head="linear",
    ),
}
