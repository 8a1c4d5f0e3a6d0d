"""Training one expert of ViTGEMC, on one dataset and with no knowledge of the others."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch

from inference.classifier.training import describe, prepare, train_on_crops
from inference.interface import Example
from inference.networks import create_network
from inference.run import Run, Summary
from inference.vitgemc.config import Config
from inference.vitgemc.model import embed, save_routing


def train(examples: Sequence[Example], config: Config, run: Run, folder: Path) -> Summary:
    # Even an untrained embedder must be the same for every expert, whatever its seed.
    torch.manual_seed(0)
    embedder = create_network(
        config.embedder,
        config.embedder_options,
        pretrained=config.embedder_pretrained,
        folder=run.weights_folder,
    )
    usable, crops = prepare(examples, config, run.during(0, 0.08))
    recipe = ("embeddings", config.view_rows, config.embedder_options)
    embeddings = describe(
        usable, crops, embedder, recipe, partial(embed, embedder), run.during(0.08, 0.15)
    )
    save_routing(folder, examples[0].dataset, embedder, np.array(embeddings))
    return train_on_crops(usable, crops, config, run.during(0.15, 1), folder)
