"""Who is trained on and who is tested on, decided by person and the same on any install."""

from collections import defaultdict
from collections.abc import Collection, Sequence, Set
from dataclasses import dataclass, field

from evaluation.errors import InputError
from evaluation.seeding import shuffled
from inference.splitting import check_trainable
from readerstudy.ai.inputs import inputs_of, labelled_breasts, patient_of
from readerstudy.library.identity import People
from readerstudy.library.models import Dataset


@dataclass
class Person:
    number: int
    patients: set[int] = field(default_factory=set)
    truths: set[tuple[int, bool]] = field(default_factory=set)
    """The dataset and truth of each labelled breast."""
    pixel_hashes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Split:
    training: Sequence[Person]
    test: Sequence[Person]

    def check(self, datasets: Collection[Dataset]) -> None:
        own = {dataset.pk for dataset in datasets}
        check_trainable(
            ", ".join(dataset.name for dataset in datasets),
            {(p.number, truth) for p in self.training for at, truth in p.truths if at in own},
        )


def patients(persons: Sequence[Person]) -> set[int]:
    return {patient for person in persons for patient in person.patients}


def strata(
    datasets: Sequence[Dataset], people: People, leave_out: Set[int], seed: int
) -> list[list[Person]]:
    """People with and without a cancer in each dataset, each in the seed's order."""
    persons: dict[int, Person] = {}
    for images in inputs_of(labelled_breasts(datasets)):
        if (number := people.person(patient_of(images))) not in leave_out:
            person, breast = persons.setdefault(number, Person(number)), images[0].breast
            person.patients.add(patient_of(images))
            person.truths.add((breast.exam.dataset_id, bool(breast.malignant)))
            person.pixel_hashes += [image.pixel_hash for image in images]
    groups = defaultdict(list)
    for person in persons.values():
        groups[not any(truth for _, truth in person.truths), min(person.truths)[0]].append(person)
    return [
        shuffled(groups[key], seed, "test", key=lambda person: min(person.pixel_hashes))
        for key in sorted(groups)
    ]


def hold_out(
    groups: list[list[Person]], percent: int, *, trained: Set[int], tested: Set[int]
) -> Split:
    """Those whom an earlier version `trained` or `tested` on stay on their side."""
    training, test, placed = [], [], trained | tested
    for group in groups:
        new = [person for person in group if person.number not in placed]
        chosen = {person.number for person in new[: round(len(new) * percent / 100)]}
        chosen |= tested - trained
        test += [person for person in group if person.number in chosen]
        training += [person for person in group if person.number not in chosen]
    return Split(training, test)


def cross_validate(groups: list[list[Person]], folds: int) -> list[Split]:
    order = [person for group in groups for person in group]
    if not 2 <= folds <= len(order):
        raise InputError(f"Cross-validation takes 2 folds or more, and at most {len(order)} here.")
    return [
        Split([person for at, person in enumerate(order) if at % folds != fold], order[fold::folds])
        for fold in range(folds)
    ]
