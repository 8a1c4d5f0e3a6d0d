"""The one training loop: seeded, resumable, and in mixed precision where that is faster."""

import math
import time
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import safetensors.torch
import torch
from torch import Tensor, nn

from evaluation.errors import InputError
from inference.networks import best_device, weights_of
from inference.run import Curve, Run
from inference.settings import Schedule

Loss = Callable[[list[int]], Tensor]
"""The mean loss on the rows numbered. It augments them while its network is in training mode."""

CHECKPOINT_SECONDS = 30
_SAVING_SHARE = 0.05
"""Of the time, at most: a large network's checkpoint is a gigabyte."""
_GRADIENT_NORM = 1.0
_OPTIMISERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "adamw": partial(torch.optim.AdamW, fused=True),
    "adam": partial(torch.optim.Adam, fused=True),
    "sgd": partial(torch.optim.SGD, momentum=0.9, nesterov=True),
    "rmsprop": torch.optim.RMSprop,
}


@dataclass(frozen=True)
class Task:
    name: str
    network: nn.Module
    loss: Loss
    classes: Mapping[int, object]
    """The rows to train on. Screening data are mostly normal, so classes are drawn equally."""
    validation: Sequence[int] = ()
    before_epoch: Callable[[], None] | None = None


@dataclass
class _State:
    network: nn.Module
    optimiser: torch.optim.Optimizer
    losses: list[float] = field(default_factory=list)
    """Of every step so far."""
    validation: list[float] = field(default_factory=list)
    best: dict[str, Tensor] = field(default_factory=dict)
    is_finished: bool = False

    def pack(self) -> bytes:
        moments = {} if self.is_finished else self.optimiser.state_dict()["state"]
        groups = {
            "weights": weights_of(self.network),
            "best": self.best,
            "history": {
                name: torch.tensor(getattr(self, name), dtype=torch.float64)
                for name in ("losses", "validation", "is_finished")
            },
            **{str(number): own for number, own in moments.items()},
        }
        return safetensors.torch.save(
            {f"{g}/{name}": t.contiguous() for g, own in groups.items() for name, t in own.items()}
        )

    def unpack(self, packed: bytes) -> None:
        groups: dict[str, dict[str, Tensor]] = {}
        for key, tensor in safetensors.torch.load(packed).items():
            group, name = key.split("/")
            groups.setdefault(group, {})[name] = tensor
        self.network.load_state_dict(groups.pop("weights"))
        self.best, history = groups.pop("best", {}), groups.pop("history")
        self.losses, self.validation = history["losses"].tolist(), history["validation"].tolist()
        self.is_finished = bool(history["is_finished"])
        # Fused optimisers need each moment laid out in memory as its parameter is.
        parameters = self.optimiser.param_groups[0]["params"]
        moments = {
            int(number): {
                name: torch.empty_like(parameters[int(number)]).copy_(t) if t.ndim else t
                for name, t in own.items()
            }
            for number, own in groups.items()
        }
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})

    def curve(self, steps_per_epoch: int) -> Curve:
        starts = range(0, len(self.losses), steps_per_epoch)
        epochs = [self.losses[start : start + steps_per_epoch] for start in starts]
        return {"training": [sum(e) / len(e) for e in epochs], "validation": self.validation}


def fit(task: Task, schedule: Schedule, run: Run) -> None:
    """Train in place, from the last checkpoint if there is one, and leave in evaluation mode."""
    trainable = [each for each in task.network.parameters() if each.requires_grad]
    optimiser = _OPTIMISERS[schedule.optimiser](trainable, weight_decay=schedule.weight_decay)
    state = _State(task.network, optimiser)
    if packed := run.checkpoints.get(task.name):
        state.unpack(packed)
    if not state.is_finished:
        _take_steps(task, schedule, run, state)
        if state.best:
            task.network.load_state_dict(state.best)
        state.best, state.is_finished = {}, True
        run.checkpoints[task.name] = state.pack()
    optimiser.zero_grad()
    task.network.eval()


def _take_steps(task: Task, schedule: Schedule, run: Run, state: _State) -> None:
    rows, chances = torch.tensor(list(task.classes)), _balanced(list(task.classes.values()))
    per_epoch = math.ceil(len(rows) / schedule.batch_size)
    steps, save_at = schedule.epochs * per_epoch, time.monotonic() + CHECKPOINT_SECONDS
    for step in range(len(state.losses), steps):
        epoch, within = divmod(step, per_epoch)
        run.progress(step / steps, f"{task.name}, epoch {epoch + 1} of {schedule.epochs}")
        if task.before_epoch and not within:
            task.network.eval()
            with torch.no_grad(), mixed_precision():
                task.before_epoch()
        # Each step has a seed of its own, so a resumed training takes the very same steps.
        torch.manual_seed(zlib.crc32(f"{run.seed} {task.name} {step}".encode()))
        drawn = rows[torch.multinomial(chances, schedule.batch_size, replacement=True)].tolist()
        state.losses.append(_step(task, drawn, state.optimiser, _rate(schedule, step, steps)))
        if within == per_epoch - 1:
            is_stale = _validate(task, schedule, state)
            run.plot(task.name, state.curve(per_epoch))
            if is_stale:
                return
        if (now := time.monotonic()) >= save_at:
            run.checkpoints[task.name] = state.pack()
            save_at = now + max(CHECKPOINT_SECONDS, (time.monotonic() - now) / _SAVING_SHARE)


def _step(task: Task, rows: list[int], optimiser: torch.optim.Optimizer, rate: float) -> float:
    task.network.train()
    optimiser.zero_grad()
    with mixed_precision():
        loss = task.loss(rows)
    value = _finite(loss.item())
    loss.backward()
    (group,) = optimiser.param_groups
    nn.utils.clip_grad_norm_(group["params"], _GRADIENT_NORM, foreach=True)
    group["lr"] = rate
    optimiser.step()
    return value


def _finite(loss: float) -> float:
    if not math.isfinite(loss):
        raise InputError("Training diverged. Try a lower learning_rate.")
    return loss


@torch.no_grad()
def _validate(task: Task, schedule: Schedule, state: _State) -> bool:
    """Record the validation loss, and say whether patience has run out."""
    if not task.validation:
        return False
    task.network.eval()
    batches = torch.tensor(task.validation).split(schedule.batch_size)
    with mixed_precision():
        total = sum(len(batch) * task.loss(batch.tolist()).item() for batch in batches)
    state.validation.append(_finite(total) / len(task.validation))
    epochs_since_best = state.validation[::-1].index(min(state.validation))
    if schedule.patience and not epochs_since_best:
        state.best = {name: each.clone() for name, each in weights_of(task.network).items()}
    return 0 < schedule.patience <= epochs_since_best


def _balanced(classes: list[object]) -> Tensor:
    sizes = {each: classes.count(each) for each in set(classes)}
    return torch.tensor([1 / sizes[each] for each in classes])


def _rate(schedule: Schedule, step: int, steps: int) -> float:
    rising = math.floor(schedule.warm_up * steps)
    if step < rising:
        return schedule.learning_rate * (step + 1) / rising
    return schedule.learning_rate * (1 + math.cos(math.pi * (step - rising) / (steps - rising))) / 2


def mixed_precision() -> torch.autocast:
    """bf16 has fp32's range, so it needs no loss scaling."""
    device = best_device().type
    if device == "cuda":
        is_fast = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_fast = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device, torch.bfloat16, enabled=is_fast)
