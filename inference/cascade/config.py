"""The lesion cascade's settings and presets. Importing this does not import torch."""

from typing import Literal

from pydantic import Field, PositiveInt

from inference.settings import NetworkName, Rows, Schedule, Settings, Share

KINDS = ("mass", "calcification", "distortion")


class Config(Settings, frozen=True):
    view_columns: Rows

    backbone: NetworkName = "elan"
    """YOLOv7's own, which starts untrained; or a timm network, which suits small data."""
    pretrained: bool = True
    detector_width: int = Field(default=64, ge=4, multiple_of=4)
    """64 is YOLOv7."""
    expansion: PositiveInt = 2
    """How many groups E-ELAN computes side by side. 1 is plain ELAN."""
    shared_trunk: bool = False
    """The single-class and multi-class detectors are heads of one network."""
    window: Rows = 640
    """The side of the windows that detectors train on."""
    detection: Schedule
    single_class_threshold: Share = 0.44
    multi_class_threshold: Share = 0.38
    copies: int = Field(default=7, ge=1, le=8)
    """How many flipped and turned copies of an image have their boxes merged."""

    segmenter: Literal[
        "unet", "aunet", "resunet", "associated-unets", "associated-aunets", "associated-resunets"
    ] = "associated-resunets"
    segmenter_width: PositiveInt = 32
    region_pixels: int = Field(default=227, ge=32)
    segmentation: Schedule

    patch_pixels: int = Field(default=48, ge=16, le=48, multiple_of=16)
    classifier_width: PositiveInt = 32
    classification: Schedule

    @property
    def shape(self) -> tuple[int, int]:
        return self.view_rows, self.view_columns


_CPU = Config(
    description="A pretrained ResNet-18 under narrow heads. Minutes on a CPU.",
    view_rows=640,
    view_columns=416,
    backbone="resnet18.a1_in1k",
    detector_width=8,
    expansion=1,
    shared_trunk=True,
    window=128,
    detection=Schedule(epochs=30, batch_size=16, learning_rate=1e-3),
    copies=2,
    segmenter_width=6,
    region_pixels=48,
    segmentation=Schedule(epochs=25, batch_size=16, learning_rate=5e-3),
    patch_pixels=48,
    classifier_width=12,
    classification=Schedule(epochs=40, batch_size=32, learning_rate=2e-3),
)

PRESETS = {
    "cpu": _CPU,
    "paper": Config(
        description="The paper’s sizes: four YOLOv7s from scratch. Needs a GPU and much data.",
        view_rows=1024,
        view_columns=640,
        detection=Schedule(epochs=100, batch_size=8, learning_rate=1e-3, patience=20),
        segmentation=Schedule(epochs=100, batch_size=8, learning_rate=1e-4, patience=20),
        classification=Schedule(
            epochs=150, batch_size=70, learning_rate=1e-4, optimiser="sgd", warm_up=0
        ),
    ),
    "tiny": _CPU.changed(
        {
            "description": "A narrow YOLOv7 from scratch, with no download. For phantoms.",
            "view_rows": 320,
            "view_columns": 224,
            "backbone": "elan",
            "detector_width": 4,
            "window": 96,
            "detection.learning_rate": 5e-3,
            "copies": 1,
            "segmenter_width": 4,
            "region_pixels": 32,
            "patch_pixels": 32,
        }
    ),
}
