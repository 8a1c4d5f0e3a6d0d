"""Turning the library into candidates, and a draw into a study's cases."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Prefetch

from evaluation import birads
from evaluation.errors import InputError
from evaluation.seeding import shuffled
from readerstudy.accounts.models import User
from readerstudy.ai.catalogue import seen_persons
from readerstudy.audit.models import record
from readerstudy.library.datasets import visible_datasets
from readerstudy.library.identity import People
from readerstudy.library.models import Breast, Dataset, Exam, Image
from readerstudy.library.pixels import STANDARD_VIEWS, standard_views
from readerstudy.studies import sampling
from readerstudy.studies.assistance import queue_predictions
from readerstudy.studies.drafting import change_protocol, lock_draft
from readerstudy.studies.models import Case, Study
from readerstudy.studies.protocol import Stratum

MAX_CASES = 5000


@dataclass(frozen=True)
class Eligible(sampling.Candidate):
    exam: Exam
    side: str
    malignant: bool
    images: list[Image]


def eligible_cases(study: Study, datasets: Iterable[Dataset]) -> dict[str, list[Eligible]]:
    """By unit: those with both views, known truth and a patient new to the study's model."""
    people = People()
    seen = seen_persons(study.model, people) if study.model else set()
    images = Image.objects.defer("greyscale")
    exams = Exam.objects.filter(dataset__in=datasets).select_related("dataset")
    found: dict[str, list[Eligible]] = {"exam": [], "breast": []}
    for exam in exams.prefetch_related(Prefetch("breasts__images", images)):
        if (person := people.person(exam.patient_id)) not in seen:
            breasts = list(exam.breasts.all())
            for breast in breasts:
                found["breast"] += _as_case(exam, [breast], person)
            if len(breasts) == 2:
                found["exam"] += _as_case(exam, breasts, person)
    return found


def _as_case(exam: Exam, breasts: Sequence[Breast], person: int) -> Iterator[Eligible]:
    images = [image for breast in breasts for image in standard_views(breast.images.all()).values()]
    truths = {breast.malignant for breast in breasts}
    malignant = True in truths
    if len(images) < len(breasts) * len(STANDARD_VIEWS) or (None in truths and not malignant):
        return
    deciding = [breast for breast in breasts if breast.malignant == malignant]
    yield Eligible(
        key=min(image.pixel_hash for image in images),
        person=person,
        attributes={
            "dataset": exam.dataset.name,
            "truth": "malignant" if malignant else "not malignant",
            "truth_source": "/".join(sorted({breast.truth_source for breast in deciding})),
            "birads": _higher_birads([breast.birads for breast in breasts]),
            "density": max(breast.density for breast in breasts),
            "age": str(exam.age or ""),
        },
        exam=exam,
        side=breasts[0].side if len(breasts) == 1 else "",
        malignant=malignant,
        images=images,
    )


def _higher_birads(categories: Sequence[str]) -> str:
    """An incomplete assessment (0) outranks a benign one, but not a suspicious one."""
    return max(filter(None, categories), key=lambda each: birads.SCORES.get(each, 3.5), default="")


@transaction.atomic
def draw_case_list(
    study: Study, unit: str, strata: Sequence[Stratum], seed: int, actor: User
) -> None:
    """Replace the study's cases."""
    lock_draft(study)
    if not 0 < sum(stratum.count for stratum in strata) <= MAX_CASES:
        raise InputError(f"Ask for at least one case, and at most {MAX_CASES:,}.")
    datasets = visible_datasets(actor).filter(name__in={stratum.dataset for stratum in strata})
    by_stratum = sampling.draw(eligible_cases(study, datasets)[unit], strata, seed)
    drawn = [(at, each) for at, stratum in enumerate(by_stratum) for each in stratum]
    # Numbered at random, so that a case's number says nothing about its stratum.
    drawn = shuffled(drawn, seed, "numbers", key=lambda pair: pair[1].key)

    study.cases.all().delete()
    cases = Case.objects.bulk_create(
        Case(
            study=study,
            number=number,
            patient_id=each.exam.patient_id,
            exam=each.exam,
            side=each.side,
            stratum=stratum,
            malignant=each.malignant,
            attributes=each.attributes,
        )
        for number, (stratum, each) in enumerate(drawn, start=1)
    )
    Case.images.through.objects.bulk_create(
        Case.images.through(case=case, image=image)
        for case, (_, each) in zip(cases, drawn, strict=True)
        for image in each.images
    )
    change_protocol(study, actor, unit=unit, strata=tuple(strata), seed=seed)
    record(actor, "drew the case list", study, cases=len(cases))
    queue_predictions(study)
