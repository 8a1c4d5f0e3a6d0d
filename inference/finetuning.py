"""Fine-tuning a backbone to tell malignant from not, with MixUp, flips and resized crops."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.transforms import v2

from inference.interface import Progress, Schedule
from inference.networks import as_input, best_device

_SMALLEST_CROP = 0.8


def finetune(
    backbone: Any,
    load: Callable[[list[int]], Tensor],
    labels: Mapping[int, bool],
    schedule: Schedule,
    progress: Progress,
) -> None:
    """Train in place on the rows that `labels` names, seeded by torch's global generator."""
    device = best_device()
    rows = torch.tensor(list(labels))
    targets = torch.tensor(list(labels.values()), dtype=torch.float32)
    # Screening data are mostly normal, so draw both classes equally often.
    chances = torch.where(targets == 1, 1 / targets.sum(), 1 / (1 - targets).sum())
    classifier = nn.Linear(backbone.head_hidden_size, 1, device=device)
    optimiser = torch.optim.AdamW([*backbone.parameters(), *classifier.parameters()])
    steps_per_epoch = math.ceil(len(rows) / schedule.batch_size)
    steps = schedule.epochs * steps_per_epoch
    rate = torch.optim.lr_scheduler.OneCycleLR(optimiser, schedule.learning_rate, steps)
    mixing = torch.distributions.Beta(schedule.mixup_alpha, schedule.mixup_alpha)
    on_gpu = device.type == "cuda"

    backbone.train()
    for step in range(steps):
        progress(
            step / steps, f"Training, epoch {step // steps_per_epoch + 1} of {schedule.epochs}"
        )
        drawn = torch.multinomial(chances, schedule.batch_size, replacement=True)
        images, target = _augment(load(rows[drawn].tolist())), targets[drawn].to(device)
        share = float(mixing.sample())
        images, target = images.lerp(images.roll(1, 0), share), target.lerp(target.roll(1), share)
        with torch.autocast(
            "cuda", torch.bfloat16, enabled=on_gpu and torch.cuda.is_bf16_supported()
        ):
            logits = classifier(backbone(as_input(images, backbone)))[:, 0]
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(logits.float(), target).backward()
        optimiser.step()
        rate.step()
    backbone.eval()


def _augment(images: Tensor) -> Tensor:
    transform = v2.Compose(
        [
            v2.RandomHorizontalFlip(),
            v2.RandomVerticalFlip(),
            v2.RandomResizedCrop(images.shape[1:], scale=(_SMALLEST_CROP, 1), ratio=(0.9, 1.1)),
        ]
    )
    return torch.cat([transform(image[None]) for image in images])
