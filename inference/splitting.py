"""Validation splits within the training patients. Importing this does not import torch."""

from collections import Counter
from collections.abc import Hashable, Sequence, Set

import numpy as np
from numpy.typing import NDArray

from evaluation.errors import InputError
from evaluation.seeding import shuffled
from inference.interface import Example

FOLDS = 5

Fold = tuple[NDArray[np.intp], NDArray[np.intp]]
"""Indices to fit on, and indices to validate on."""


def check_trainable(name: str, breasts: Set[tuple[Hashable, bool]]) -> None:
    """Every fold needs both classes. `breasts` holds a patient and a truth."""
    patients = Counter(malignant for _, malignant in breasts)
    for malignant, kind in ((True, "a malignant"), (False, "a non-malignant")):
        if patients[malignant] < FOLDS:
            raise InputError(
                f"Training needs at least {FOLDS} patients with {kind} breast. "
                f"“{name}” has {patients[malignant]} after holding patients out."
            )


def validation_folds(examples: Sequence[Example], seed: int) -> list[Fold]:
    """Split by patient, since a patient's breasts are too alike to validate on each other."""
    names = ", ".join(dict.fromkeys(example.dataset for example in examples))
    check_trainable(names, {(example.patient, example.malignant) for example in examples})
    # Numbered in order of appearance, so that the split does not depend on pseudonyms.
    numbers: dict[str, int] = {}
    patients = [numbers.setdefault(example.patient, len(numbers)) for example in examples]
    truths: list[set[bool]] = [set() for _ in numbers]
    for patient, example in zip(patients, examples, strict=True):
        truths[patient].add(example.malignant)
    # Dealing those with only cancers, then both, then none, gives every fold both classes.
    order = sorted(
        shuffled(numbers.values(), seed, "validation"),
        key=lambda patient: (False in truths[patient]) - (True in truths[patient]),
    )
    fold = np.argsort(order)[patients] % FOLDS
    return [(np.flatnonzero(fold != at), np.flatnonzero(fold == at)) for at in range(FOLDS)]
