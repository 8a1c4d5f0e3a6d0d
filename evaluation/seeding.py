"""Shuffles that give the same order on every machine and with every library version."""

import hashlib
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def shuffled(items: Iterable[T], *seed: object, key: Callable[[T], object] = str) -> list[T]:
    """Order by a hash of the seed and each item's key, so the incoming order is irrelevant."""
    prefix = "\0".join(map(str, seed))
    return sorted(
        items, key=lambda item: hashlib.sha256(f"{prefix}\0{key(item)}".encode()).digest()
    )
