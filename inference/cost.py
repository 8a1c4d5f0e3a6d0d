"""What one prediction costs on this worker."""

import os
import time
from dataclasses import dataclass
from itertools import accumulate
from statistics import median
from typing import Any

import torch
from torch.profiler import ProfilerActivity, profile
from torch.utils.flop_counter import FlopCounterMode, sdpa_flop_count

from inference.interface import Breast, Predictor
from inference.networks import best_device

_TIMINGS = 3
# Or the profiler writes to stderr, and calls the lack of a GPU an error.
os.environ.setdefault("KINETO_LOG_LEVEL", "6")


@dataclass(frozen=True)
class Cost:
    device: str
    views: int
    seconds: float
    parameters: int | None = None
    """This and the rest are None for a model that shows us no torch network."""
    flops: int | None = None
    """A multiplication and an addition count as two."""
    peak_bytes: int | None = None
    """Its weights, and the most that torch holds at once besides."""


def measure_cost(predictor: Predictor, breast: Breast) -> Cost:
    # torch has no count of its own for these two CPU kernels.
    counts: dict[Any, Any] = {
        torch.ops.aten._scaled_dot_product_flash_attention_for_cpu: _attention_flops
    }
    if torch.backends.mkldnn.is_available():
        counts[torch.ops.mkldnn._linear_pointwise] = _linear_flops
    with FlopCounterMode(display=False, custom_mapping=counts) as counter:
        predictor.predict([breast])
    seconds = []
    for _ in range(_TIMINGS):
        start = time.perf_counter()
        predictor.predict([breast])
        seconds.append(time.perf_counter() - start)
    timing = (best_device().type, len(breast.views), median(seconds))
    if not predictor.networks:
        return Cost(*timing)
    parameters = {each for network in predictor.networks for each in network.parameters()}
    return Cost(
        *timing,
        parameters=sum(each.numel() for each in parameters),
        flops=counter.get_total_flops(),
        peak_bytes=sum(each.nbytes for each in parameters) + _working_bytes(predictor, breast),
    )


def _attention_flops(query: Any, key: Any, value: Any, *_: Any, **__: Any) -> int:
    return sdpa_flop_count(query, key, value)


def _linear_flops(inputs: Any, *_: Any, out_shape: Any, **__: Any) -> int:
    return 2 * inputs.numel() * out_shape[-1]


def _working_bytes(predictor: Predictor, breast: Breast) -> int:
    if best_device().type == "cuda":
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        predictor.predict([breast])
        return torch.cuda.max_memory_allocated() - before
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True, acc_events=True) as trace:
        predictor.predict([breast])
    events = [e for e in trace.profiler.kineto_results.events() if e.name() == "[memory]"]
    changes = [event.nbytes() for event in sorted(events, key=lambda event: event.start_ns())]
    return max(accumulate(changes, initial=0))
