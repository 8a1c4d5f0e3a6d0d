"""Drawing a study's cases from the library."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from evaluation.errors import InputError
from evaluation.seeding import shuffled
from readerstudy.accounts.models import User
from readerstudy.audit.models import record
from readerstudy.library.datasets import visible_datasets
from readerstudy.library.models import Dataset, Exam, Image
from readerstudy.studies import roles, sampling
from readerstudy.studies.assistance import queue_predictions
from readerstudy.studies.candidates import Eligible, Screening, outlines, screen
from readerstudy.studies.case_content import library_truth, shown_images, with_images
from readerstudy.studies.drafting import change_protocol, changed_protocol
from readerstudy.studies.models import Case, CaseImage, Study
from readerstudy.studies.protocol import Protocol


def draw_case_list(study: Study, actor: User, **settings: Any) -> None:
    """Change any of the protocol's case settings, and replace the study's cases."""
    study.refresh_from_db()
    wanted, model = changed_protocol(study.protocol, settings), study.model
    if not wanted.strata or not wanted.datasets:
        raise InputError("Choose a dataset, and ask for at least one case.")
    datasets = list(visible_datasets(actor).filter(name__in=wanted.datasets))
    if missing := set(wanted.datasets) - {dataset.name for dataset in datasets}:
        raise InputError(f"You have no dataset named {', '.join(sorted(missing))}.")
    # This takes seconds, and on SQLite a transaction would hold up every reader's answer.
    screening = screen(datasets, wanted.unit, model)
    with transaction.atomic():
        change_protocol(study, actor, **settings)
        if (study.protocol, study.model) != (wanted, model):
            raise InputError("Somebody has changed the study meanwhile. Draw again.")
        _replace_cases(study, screening, datasets, actor)


def _replace_cases(
    study: Study, screening: Screening, datasets: Sequence[Dataset], actor: User
) -> None:
    protocol = study.protocol
    drawn = list(_draw(screening.eligible, protocol))
    # Numbered at random, so that a case's number says nothing about its stratum.
    drawn = shuffled(drawn, protocol.seed, "numbers", key=lambda row: row[0].key)
    drawn.sort(key=lambda row: Case.Purpose.values.index(row[2]))
    study.cases.all().delete()
    _store(study, drawn, datasets)
    for member in study.memberships.filter(role__in=roles.SEE_TRUTH):
        roles.refuse_if_unblinded(member.user)

    admitted = sum(
        any(stratum.admits(each.attributes) for stratum in protocol.strata)
        for each in screening.eligible
    )
    study.screening = [
        *screening.steps,
        ("In no stratum", len(screening.eligible) - admitted),
        ("Not drawn, or of a patient already drawn", admitted - len(drawn)),
    ]
    record(actor, "drew the case list", study, cases=len(drawn))
    queue_predictions(study)


def _draw(eligible: Sequence[Eligible], protocol: Protocol) -> Iterator[tuple[Eligible, int, str]]:
    """Each drawn case, with its stratum and purpose."""
    turns = shuffled(range(len(protocol.strata)), protocol.seed, "practice")
    purposes = [
        [Case.Purpose.MAIN] * count
        + [Case.Purpose.RESERVE] * protocol.reserves
        + [Case.Purpose.PRACTICE] * len(range(turns.index(at), protocol.practice_cases, len(turns)))
        for at, count in enumerate(protocol.counts)
    ]
    by_stratum = sampling.draw(eligible, protocol.strata, list(map(len, purposes)), protocol.seed)
    for at, cases in enumerate(by_stratum):
        yield from ((case, at, purpose) for case, purpose in zip(cases, purposes[at], strict=True))


def _store(
    study: Study, drawn: Sequence[tuple[Eligible, int, str]], datasets: Sequence[Dataset]
) -> None:
    histories = defaultdict(list)
    exams = with_images(Exam.objects.all()).in_bulk([each.exam_id for each, _, _ in drawn])
    patients = {exam.patient_id for exam in exams.values()}
    dated = Exam.objects.filter(dataset__in=datasets, patient__in=patients, date__isnull=False)
    for exam in with_images(dated.order_by("-date", "pseudonym")):
        histories[exam.patient_id].append(exam)

    cases, views = [], []
    for number, (each, stratum, purpose) in enumerate(drawn, start=1):
        exam = exams[each.exam_id]
        images = shown_images(exam, each.side, study.protocol.extra_images)
        case = Case(
            study=study,
            number=number,
            purpose=purpose,
            patient_id=exam.patient_id,
            exam=exam,
            side=each.side,
            stratum=stratum,
            attributes=each.attributes,
            drawn_truth=library_truth(exam, each.side, images),
        )
        cases.append(case)
        aged = [(image, 0) for image in images] + _prior(case, histories[case.patient_id])
        views += [
            CaseImage(
                case=case,
                image=image,
                place=place,
                days_earlier=days,
                tags=image.tags,
                spacing_mm=image.spacing_mm,
            )
            for place, (image, days) in enumerate(aged)
        ]
    Case.objects.bulk_create(cases)
    CaseImage.objects.bulk_create(views)


def _prior(case: Case, history: Sequence[Exam]) -> list[tuple[Image, int]]:
    """The latest earlier exam's images. Without dates there is none, as it might be later."""
    for exam in history:
        days = (case.exam.date - exam.date).days if case.exam.date and exam.date else 0
        if days > 0 and (images := shown_images(exam, case.side)):
            return [(image, days) for image in images]
    return []


@dataclass(frozen=True)
class LibraryChange:
    case: Case
    truth: dict[str, Any]
    """As the library has it now."""
    has_other_images: bool
    has_other_attributes: bool


def library_changes(study: Study) -> Iterator[LibraryChange]:
    """The cases that differ from what the library now says."""
    drawn = Exam.objects.filter(pk__in=study.cases.values("exam"))
    exams = with_images(drawn).in_bulk()
    attributes = {(o.exam.pk, o.side): o.attributes for o in outlines(drawn, study.protocol.unit)}
    views = defaultdict(list)
    for view in CaseImage.objects.filter(case__study=study, days_earlier=0):
        views[view.case_id].append(view)
    for case in study.cases.all():
        exam = exams[case.exam_id]
        images = {each.pk: each for breast in exam.breasts.all() for each in breast.images.all()}
        truth = library_truth(exam, case.side, [images[view.image_id] for view in views[case.pk]])
        now = shown_images(exam, case.side, study.protocol.extra_images)
        has_other_images = [(each.pk, each.tags, each.spacing_mm) for each in now] != [
            (view.image_id, view.tags, view.spacing_mm) for view in views[case.pk]
        ]
        has_other_attributes = attributes.get((exam.pk, case.side)) != case.attributes
        if has_other_images or has_other_attributes or truth != case.truth:
            yield LibraryChange(case, truth, has_other_images, has_other_attributes)
