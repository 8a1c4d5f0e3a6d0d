"""What a training is given by whoever runs it. Importing this does not import torch."""

import hashlib
import os
import tempfile
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from evaluation.errors import InputError
from inference.interface import Breast, Example

Arrays = dict[str, NDArray]

Curve = dict[str, list[float]]
"""The mean `training` loss of each epoch and, where there is one, the `validation` loss."""


class Store(Protocol):
    """Bytes that outlive the process. Storing may raise, to pause the work."""

    def get(self, key: str, /) -> bytes | None: ...

    def __setitem__(self, key: str, data: bytes, /) -> None: ...


@dataclass(frozen=True)
class Summary:
    """What a trained part says of itself."""

    threshold: float
    """The probability from which a breast is called suspicious."""
    validation_auc: float
    head: str = ""


class Shelf:
    """Arrays by number on the local disk, since a dataset outgrows memory."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115  Closed with the shelf.
        weakref.finalize(self, self._file.close)
        self._spans: list[tuple[int, int]] = []

    def add(self, packed: bytes) -> None:
        self._spans.append((len(packed), self._file.tell()))
        self._file.write(packed)

    def __len__(self) -> int:
        return len(self._spans)

    def __getitem__(self, number: int) -> Arrays:
        return safetensors.numpy.load(os.pread(self._file.fileno(), *self._spans[number]))


def _ignore(*_: object) -> None:
    pass


@dataclass(frozen=True)
class Run:
    seed: int = 0
    progress: Callable[[float, str], None] = _ignore
    """Takes the share done and what is being done. It may raise to stop the work."""
    plot: Callable[[str, Curve], None] = _ignore
    note: Callable[[str], None] = _ignore
    cache: Store = field(default_factory=dict[str, bytes])
    """Shared by all trainings."""
    checkpoints: Store = field(default_factory=dict[str, bytes])
    """This training's own."""
    weights_folder: Path | None = None
    """Where pretrained weights are, if not on the hub."""

    def during(self, start: float, stop: float) -> Self:
        """The same run, with its progress as this stretch of the whole."""
        return replace(
            self, progress=lambda done, doing: self.progress(start + done * (stop - start), doing)
        )

    def prepare(
        self, examples: Sequence[Example], recipe: object, prepare: Callable[[Breast], Arrays]
    ) -> tuple[list[Example], Shelf]:
        """The usable examples and their arrays. The others are named in a note."""
        usable, shelf = [], Shelf()
        for at, example in enumerate(examples):
            self.progress(at / len(examples), "Preparing images")
            key = _cache_key(recipe, example)
            try:
                shelf.add(self.cache.get(key) or self._keep(key, prepare(example.load())))
            except InputError as reason:
                self.note(f"Left out {example.name}. {reason}")
            else:
                usable.append(example)
        return usable, shelf

    def compute(
        self, examples: Sequence[Example], recipe: Sequence[object], of: Callable[[int], Arrays]
    ) -> Shelf:
        """Arrays by example number. `recipe` names them, then holds all that they depend on."""
        shelf = Shelf()
        for at, example in enumerate(examples):
            self.progress(at / len(examples), f"Computing {recipe[0]}")
            key = _cache_key(recipe, example)
            shelf.add(self.cache.get(key) or self._keep(key, of(at)))
        return shelf

    def _keep(self, key: str, arrays: Arrays) -> bytes:
        contiguous = {name: np.array(each, order="C") for name, each in arrays.items()}
        self.cache[key] = packed = safetensors.numpy.save(contiguous)
        return packed


def _cache_key(recipe: object, example: Example) -> str:
    return hashlib.sha256(repr((recipe, example.key)).encode()).hexdigest()
