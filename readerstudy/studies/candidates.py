"""The library's exams and breasts as cases that a study could draw."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Prefetch, QuerySet

from evaluation import birads
from readerstudy.ai.catalogue import seen_persons
from readerstudy.ai.models import AiModel
from readerstudy.library.identity import People
from readerstudy.library.models import Breast, Dataset, Exam, Image, TruthSource
from readerstudy.library.pixels import STANDARD_VIEWS, readable_images, standard_views
from readerstudy.studies import sampling

_BIRADS_GROUPS = {"2": "2/3", "3": "2/3", "5": "5/6", "6": "5/6"}
_INCOMPLETE, _UNKNOWN, _SEEN = _OBSTACLES = (
    "Lacking a CC or MLO view",
    "Truth unknown",
    "Patient used to train the model",
)


@dataclass(frozen=True)
class Eligible(sampling.Candidate):
    exam: Exam
    side: str


@dataclass(frozen=True)
class Screening:
    eligible: list[Eligible]
    steps: list[tuple[str, int]]
    """All cases, then how many each step left out."""


def with_images(exams: QuerySet[Exam]) -> QuerySet[Exam]:
    images = Image.objects.defer("greyscale", "turn", "breast_box", "aliases")
    return exams.select_related("dataset").prefetch_related(
        Prefetch("breasts__images", images), "breasts__images__lesions"
    )


def screen(datasets: Iterable[Dataset], unit: str, model: AiModel | None) -> Screening:
    """Keep the cases with complete views, known truth and a patient who is new to the model."""
    people = People()
    seen = seen_persons(model, people) if model else set()
    eligible, left_out = [], Counter[str]()
    for exam in with_images(Exam.objects.filter(dataset__in=datasets)).iterator(500):
        person = people.person(exam.patient_id)
        for side in [""] if unit == "exam" else [breast.side for breast in exam.breasts.all()]:
            breasts = breasts_of(exam, side)
            views = _standard_views(breasts)
            truths = {breast.malignant for breast in breasts}
            if len(views) < len(side or "RL") * len(STANDARD_VIEWS):
                left_out[_INCOMPLETE] += 1
            elif None in truths and True not in truths:
                left_out[_UNKNOWN] += 1
            elif person in seen:
                left_out[_SEEN] += 1
            else:
                key = min(image.pixel_hash for image in views)
                eligible.append(Eligible(key, person, attributes_of(exam, side), exam, side))
    everything = (f"{unit.capitalize()}s in the datasets", len(eligible) + left_out.total())
    return Screening(eligible, [everything, *((step, left_out[step]) for step in _OBSTACLES)])


def breasts_of(exam: Exam, side: str) -> list[Breast]:
    return [breast for breast in exam.breasts.all() if side in ("", breast.side)]


def _standard_views(breasts: Sequence[Breast]) -> list[Image]:
    return [image for each in breasts for image in standard_views(each.images.all()).values()]


def attributes_of(exam: Exam, side: str) -> dict[str, str]:
    breasts = breasts_of(exam, side)
    views = _standard_views(breasts)
    malignant = any(breast.malignant for breast in breasts)
    deciding = [breast for breast in breasts if breast.malignant == malignant]
    category = birads.highest(breast.birads for breast in breasts)
    keys = {breast.pk for breast in deciding}
    lesions = [each for image in views if image.breast_id in keys for each in image.lesions.all()]
    extra = {
        name: _joined(breast.attributes.get(name, "") for breast in deciding)
        for breast in deciding
        for name in breast.attributes
    } | exam.attributes
    site = next((value for name, value in extra.items() if name.casefold() == "site"), "")
    sources = [breast.truth_source for breast in deciding]
    return {
        **extra,
        "dataset": exam.dataset.name,
        "site": site or exam.dataset.site,
        "truth": "malignant" if malignant else "not malignant",
        "truth_source": _joined(sources),
        "birads_cut": exam.dataset.birads_cut if TruthSource.BIRADS in sources else "",
        "birads": category,
        "birads_group": _BIRADS_GROUPS.get(category, category[:1]),
        "density": max((breast.density for breast in breasts), default=""),
        "age": str(exam.age or ""),
        "age_group": f"{exam.age // 10 * 10}s" if exam.age else "",
        "vendor": _joined(image.manufacturer for image in views),
        "lesion": _joined(lesion.kind for lesion in lesions),
    }


def _joined(values: Iterable[str]) -> str:
    return "/".join(sorted(set(filter(None, values))))


def in_hanging_order(images: Iterable[Image]) -> list[Image]:
    """Pairs of right and left: CC, MLO, other views, and then tagged images."""
    return sorted(
        images,
        key=lambda i: (i.tags, i.view != "CC", i.view != "MLO", i.view, i.breast.side != "R", i.pk),
    )


def shown_images(exam: Exam, side: str, tags: Sequence[str] = ()) -> list[Image]:
    """The CC and MLO views, and any kinds of extra image that `tags` names."""
    breasts = breasts_of(exam, side)
    return in_hanging_order(
        image
        for breast in breasts
        for image in readable_images(breast.images.all(), tags)
        if image.tags or image.view in STANDARD_VIEWS or "other_views" in tags
    )


def library_truth(exam: Exam, side: str, images: Sequence[Image]) -> dict[str, Any]:
    """What the library now says of a case with these images, in the form of `Case.drawn_truth`."""
    sides = {breast.side: breast.malignant for breast in breasts_of(exam, side)}
    lesions = [
        {
            "place": place,
            "side": image.breast.side,
            "kind": lesion.kind,
            "box": lesion.box,
            "contour": lesion.contour,
        }
        for place, image in enumerate(images)
        for lesion in sorted(image.lesions.all(), key=lambda lesion: lesion.box)
        if sides.get(image.breast.side) and lesion.malignant is not False
    ]
    return {"sides": sides, "lesions": lesions}
