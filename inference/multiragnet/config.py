"""ViT-MultiRAGNet's settings and presets. Importing this does not import torch."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from inference.settings import NetworkName, NetworkOptions, Rows, Schedule, Settings, Share

PATCH = 16
ATTENTION_HEADS = 8


class Config(Settings, frozen=True):
    view_columns: Rows
    encoder: NetworkName
    """A ViT with patches of 16 pixels."""
    encoder_options: NetworkOptions = {}
    pretrained: bool = True
    tune_encoder: bool = True
    """Otherwise its features are computed once, and only the rest is trained."""
    layers: tuple[PositiveInt, PositiveInt, PositiveInt] = (4, 8, 12)
    width: int = Field(default=256, ge=16, multiple_of=2 * ATTENTION_HEADS)
    neighbours: PositiveInt = 5
    dropout: Share = 0.1
    window_patches: NonNegativeInt = 0
    """The side of the windows on which the decoder trains. 0: whole images."""
    segmentation: Schedule
    classification: Schedule
    malignant_weight: PositiveFloat = 1.5
    consistency_weight: NonNegativeFloat = 0.1

    use_transformer: bool = True
    use_retrieval: bool = True
    fusion: Literal["attention", "sum"] = "attention"
    use_clinical: bool = False
    """Age and density."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.view_rows, self.view_columns


_CPU = Config(
    description="Pretrained ViT-Small, frozen, with a narrow decoder. Minutes on a CPU.",
    view_rows=512,
    view_columns=320,
    encoder="vit_small_patch16_224.augreg_in21k_ft_in1k",
    tune_encoder=False,
    width=64,
    window_patches=8,
    segmentation=Schedule(epochs=30, batch_size=16, learning_rate=3e-3),
    classification=Schedule(epochs=30, batch_size=16, learning_rate=3e-4, patience=5),
)

PRESETS = {
    "cpu": _CPU,
    "paper": Config(
        description="The paper’s sizes: ViT-B/16 at 512 × 512, fine-tuned. Needs a GPU.",
        view_rows=512,
        view_columns=512,
        encoder="vit_base_patch16_224.augreg_in21k",
        segmentation=Schedule(epochs=200, batch_size=8, learning_rate=1e-4, warm_up=0, patience=20),
        classification=Schedule(
            epochs=100, batch_size=16, learning_rate=1e-4, warm_up=0.05, patience=15
        ),
    ),
    "tiny": _CPU.changed(
        {
            "description": "Three random ViT layers, with no download. For phantoms.",
            "view_rows": 256,
            "view_columns": 160,
            "encoder": "vit_tiny_patch16_224",
            "encoder_options": {"depth": 3, "embed_dim": 48},
            "pretrained": False,
            "layers": (1, 2, 3),
            "width": 32,
            "window_patches": 6,
            "segmentation.epochs": 15,
        }
    ),
}
