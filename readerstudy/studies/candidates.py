"""The library's exams and breasts as cases that a study could draw."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from django.db.models import QuerySet

from evaluation import birads
from readerstudy.ai.catalogue import seen_persons
from readerstudy.ai.models import AiModel
from readerstudy.library.identity import People
from readerstudy.library.models import Breast, Dataset, Exam, Image, Lesion, TruthSource
from readerstudy.library.pixels import STANDARD_VIEWS, standard_views
from readerstudy.studies import sampling

_BIRADS_GROUPS = {"2": "2/3", "3": "2/3", "5": "5/6", "6": "5/6"}
_INCOMPLETE, _UNKNOWN, _SEEN = _OBSTACLES = (
    "Lacking a CC or MLO view",
    "Truth unknown",
    "Patient used to train the model",
)
_BATCH = 500
_EXAM = ("pk", "patient_id", "age", "attributes", "dataset_id")
_BREAST = ("pk", "side", "malignant", "truth_source", "birads", "density", "attributes")
_IMAGE = (
    *("pk", "view", "tags", "pixel_hash", "manufacturer", "acquired_seconds"),
    *("is_capture", "is_held", "is_superseded"),
)


@dataclass(frozen=True)
class Eligible(sampling.Candidate):
    exam_id: int
    side: str


@dataclass(frozen=True)
class Screening:
    eligible: list[Eligible]
    steps: list[tuple[str, int]]
    """All cases, then how many each step left out."""


@dataclass(frozen=True)
class Outline:
    """A possible case. It holds named tuples, since model instances take five times as long."""

    exam: Any
    side: str
    breasts: Sequence[Any]
    views: Sequence[Any]
    attributes: dict[str, str]


def screen(datasets: Iterable[Dataset], unit: str, model: AiModel | None) -> Screening:
    """Keep the cases with complete views, known truth and a patient who is new to the model."""
    people = People()
    seen = seen_persons(model, people) if model else set()
    eligible, left_out = [], Counter[str]()
    for case in outlines(Exam.objects.filter(dataset__in=datasets), unit):
        person = people.person(case.exam.patient_id)
        truths = {breast.malignant for breast in case.breasts}
        if len(case.views) < len(case.side or "RL") * len(STANDARD_VIEWS):
            left_out[_INCOMPLETE] += 1
        elif None in truths and True not in truths:
            left_out[_UNKNOWN] += 1
        elif person in seen:
            left_out[_SEEN] += 1
        else:
            key = min(image.pixel_hash for image in case.views)
            eligible.append(Eligible(key, person, case.attributes, case.exam.pk, case.side))
    everything = (f"{unit.capitalize()}s in the datasets", len(eligible) + left_out.total())
    return Screening(eligible, [everything, *((step, left_out[step]) for step in _OBSTACLES)])


def outlines(exams: QuerySet[Exam], unit: str) -> Iterator[Outline]:
    """In batches and without joins, which PostgreSQL plans badly just after a large import."""
    datasets, rows = Dataset.objects.in_bulk(), list(exams.values_list(*_EXAM, named=True))
    for start in range(0, len(rows), _BATCH):
        batch = rows[start : start + _BATCH]
        breasts = _children(batch, Breast, "exam_id", _BREAST)
        images = _children(chain(*breasts.values()), Image, "breast_id", _IMAGE)
        lesions = _children(chain(*images.values()), Lesion, "image_id", ["kind"])
        for exam in batch:
            for side in [""] if unit == "exam" else [breast.side for breast in breasts[exam.pk]]:
                own = [breast for breast in breasts[exam.pk] if side in ("", breast.side)]
                views = [view for each in own for view in standard_views(images[each.pk]).values()]
                attributes = _attributes(datasets[exam.dataset_id], exam, own, views, lesions)
                yield Outline(exam, side, own, views, attributes)


def _children(
    parents: Iterable[Any], model: Any, key: str, fields: Sequence[str]
) -> Mapping[int, list[Any]]:
    groups = defaultdict(list)
    own = model.objects.filter(**{f"{key}__in": [parent.pk for parent in parents]})
    for row in own.values_list(key, *fields, named=True):
        groups[row[0]].append(row)
    return groups


def _attributes(
    dataset: Dataset,
    exam: Any,
    breasts: Sequence[Any],
    views: Sequence[Any],
    lesions: Mapping[int, list[Any]],
) -> dict[str, str]:
    malignant = any(breast.malignant for breast in breasts)
    deciding = [breast for breast in breasts if breast.malignant == malignant]
    category = birads.highest(breast.birads for breast in breasts)
    keys = {breast.pk for breast in deciding}
    kinds = [each.kind for image in views if image.breast_id in keys for each in lesions[image.pk]]
    extra = {
        name: _joined(breast.attributes.get(name, "") for breast in deciding)
        for breast in deciding
        for name in breast.attributes
    } | exam.attributes
    site = next((value for name, value in extra.items() if name.casefold() == "site"), "")
    sources = [breast.truth_source for breast in deciding]
    return {
        **extra,
        "dataset": dataset.name,
        "site": site or dataset.site,
        "truth": "malignant" if malignant else "not malignant",
        "truth_source": _joined(sources),
        "birads_cut": dataset.birads_cut if TruthSource.BIRADS in sources else "",
        "birads": category,
        "birads_group": _BIRADS_GROUPS.get(category, category[:1]),
        "density": max((breast.density for breast in breasts), default=""),
        "age": str(exam.age or ""),
        "age_group": f"{exam.age // 10 * 10}s" if exam.age else "",
        "vendor": _joined(image.manufacturer for image in views),
        "lesion": _joined(kinds),
    }


def _joined(values: Iterable[str]) -> str:
    return "/".join(sorted(set(filter(None, values))))
