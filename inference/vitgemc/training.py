"""Training one expert of ViTGEMC, on one dataset and with no knowledge of the others."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from inference.classifier.training import prepare, train_on_crops
from inference.interface import Example
from inference.networks import create_network, fingerprint, frozen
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
    recipe = ("embeddings", fingerprint(frozen(embedder)), config.view_rows)
    found = run.during(0.08, 0.15).compute(
        usable, recipe, lambda at: {"embedding": embed(embedder, crops[at]["pixels"])}
    )
    embeddings = np.array([found[at]["embedding"] for at in range(len(found))])
    save_routing(folder, examples[0].dataset, embedder, embeddings)
    return train_on_crops(usable, crops, config, run.during(0.15, 1), folder)
