"""Predicting on many breasts, so that neither a lack of memory nor one bad case stops the rest."""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Sequence

import torch

from evaluation.errors import InputError
from inference.interface import Breast, Prediction, Predictor
from inference.networks import best_device

logger = logging.getLogger(__name__)
_LARGEST_BATCH = 8
# On a CPU, more than this at once only leaves the processor's cache and uses memory.
_CPU_PIXELS = 512 * 512


def predict_each(
    predictor: Predictor, loaders: Sequence[Callable[[], Breast]]
) -> Iterator[Prediction | Exception]:
    """In order, each breast's prediction or the error that it alone causes."""
    size = _LARGEST_BATCH
    if best_device().type == "cpu":
        size = min(max(_CPU_PIXELS // predictor.view_rows**2, 1), size)
    waiting, suspects = deque(loaders), 0
    while waiting:
        batch = [waiting[at] for at in range(1 if suspects else min(size, len(waiting)))]
        outcomes: Sequence[Prediction | Exception]
        try:
            outcomes = [_checked(each) for each in predictor.predict([load() for load in batch])]
        except Exception as error:
            if _is_out_of_memory(error):
                if len(batch) == 1:
                    raise InputError("The worker has too little memory for this model.") from None
                size = len(batch) // 2
                continue
            if len(batch) > 1:
                suspects = len(batch)
                continue
            if not isinstance(error, InputError):
                logger.exception("A prediction failed")
            outcomes = [error]
        for _ in batch:
            waiting.popleft()
        yield from outcomes
        suspects = max(suspects - 1, 0)


def _checked(prediction: Prediction) -> Prediction:
    if not 0 <= prediction.probability <= 1:
        raise InputError("The model gave no probability.")
    return prediction


def _is_out_of_memory(error: Exception) -> bool:
    # torch's CPU allocator raises a plain RuntimeError.
    on_cpu = isinstance(error, RuntimeError) and "can't allocate memory" in str(error)
    return on_cpu or isinstance(error, MemoryError | torch.OutOfMemoryError)
