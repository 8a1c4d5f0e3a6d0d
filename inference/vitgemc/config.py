"""ViTGEMC's settings and presets. Importing this does not import torch."""

from pydantic import PositiveInt

from inference.classifier import config as classifier
from inference.settings import NetworkName, NetworkOptions

ROUTING_SETTINGS = ("embedder", "embedder_options", "embedder_pretrained", "neighbours")
"""The same for all experts of a model, whose embeddings could not otherwise be compared."""


class Config(classifier.Config, frozen=True):
    embedder: NetworkName
    embedder_options: NetworkOptions = {}
    embedder_pretrained: bool = True
    neighbours: PositiveInt = 9


PRESETS = {
    "cpu": Config(
        description="Pretrained ConvNeXt-Tiny, frozen. Minutes on a CPU.",
        view_rows=768,
        views_joined=False,
        use_lesions=True,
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
        **classifier.PRESETS["tiny"].model_dump(),
        embedder="vit_tiny_patch16_224",
        embedder_options={"img_size": 64, "depth": 2},
        embedder_pretrained=False,
    ),
}
