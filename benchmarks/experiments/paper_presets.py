"""Real training steps of the paper-size presets, on phantoms, and each network's parameters.

Batches shrink to two, so that a CPU can take them, and the cascade predicts from one copy of an
image. Name presets to run only those.
"""

import json
import sys
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from inference import trainer
from inference.families import find_family, presets
from inference.interface import Breast, Example, Lesion
from inference.networks import fingerprint
from inference.run import Run
from inference.settings import Schedule
from readerstudy.demo import phantoms

_PRESETS = ("paper", "multiragnet-paper", "cascade-paper", "baseline-resnet50", "baseline-swin-t")
_STEPS = 2
_ROWS = 2 * _STEPS


def main(names: Sequence[str]) -> None:
    for preset in names or _PRESETS:
        name, settings = presets()[preset]
        settings = settings.changed({"copies": 1} if name == "cascade" else {})
        networks: list[dict[str, Any]] = []
        steps = partial(_few_steps, trainer._take_steps, networks)
        with tempfile.TemporaryDirectory() as folder, patch.object(trainer, "_take_steps", steps):
            find_family(name).train(list(map(_example, range(10))), settings, Run(), Path(folder))
            (answer,) = find_family(name).load([Path(folder)]).predict([_example(99).load()])
        row = {"preset": preset, "networks": networks, "probability": answer.probability}
        sys.stdout.write(json.dumps(row) + "\n")
        sys.stdout.flush()


def _few_steps(
    take_steps: Any, found: list[Any], task: trainer.Task, schedule: Schedule, run: Run, state: Any
) -> None:
    few = trainer.Task(task.name, task.network, task.loss, dict([*task.classes.items()][:_ROWS]))
    before, start = fingerprint(task.network), time.process_time()
    take_steps(few, schedule.model_copy(update={"epochs": 1, "batch_size": 2}), run, state)
    gradients = [p.grad for p in task.network.parameters() if p.grad is not None]
    found.append(
        {
            "name": task.name,
            "million_parameters": sum(p.numel() for p in task.network.parameters()) / 1e6,
            "million_with_gradient": sum(each.numel() for each in gradients if each.any()) / 1e6,
            "losses": state.losses,
            "cpu_seconds_a_step": (time.process_time() - start) / len(state.losses),
            "has_changed": fingerprint(task.network) != before,
        }
    )


def _example(number: int) -> Example:
    rng, malignant = np.random.default_rng(number), bool(number % 2)
    lesion = phantoms.Lesion.draw("mass" if malignant else phantoms.BENIGN_LESION, rng, hard=False)
    pixels, outline = phantoms.draw_view(phantoms.Anatomy.draw(rng, hard=False), "CC", lesion, rng)
    breast, contour = (
        Breast("L", {"CC": (pixels >> 4).astype(np.uint8)}),
        outline / pixels.shape[::-1],
    )
    box = (*contour.min(axis=0), *contour.max(axis=0))
    lesions = [Lesion("CC", box, contour.tolist(), "mass", malignant)]
    return Example(lambda: breast, malignant, str(number), "Phantoms", str(number), lesions=lesions)


if __name__ == "__main__":
    main(sys.argv[1:])
