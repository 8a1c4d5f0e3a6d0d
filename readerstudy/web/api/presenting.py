"""What a reader is told. Every byte that they get about a case is chosen here."""

from collections.abc import Callable, Iterable
from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.utils.crypto import salted_hmac

from readerstudy.ai.models import Prediction
from readerstudy.compiled import compiled
from readerstudy.library.models import Image
from readerstudy.reading.worklist import Worklist, exposure
from readerstudy.studies.models import Assignment, CaseImage, Study
from readerstudy.studies.protocol import ASSISTED, UNASSISTED
from readerstudy.web.api.images import (
    describe_assistance,
    describe_image,
    level_response,
    thumbnail_response,
)

Address = Callable[[Assignment], str]
_DAYS_IN_A_MONTH = 30.44


@compiled
def _views(*case_ids: int) -> QuerySet[CaseImage]:
    return CaseImage.objects.filter(case__id__in=case_ids).select_related("image__breast")


@compiled
def _stored_views(case_id: int) -> QuerySet[CaseImage]:
    """With no more than it takes to find their pixels."""
    views = CaseImage.objects.filter(case=case_id).select_related("image")
    return views.only("place", "days_earlier", "image__folder")


def _shown(study: Study, views: Iterable[CaseImage]) -> list[CaseImage]:
    return [view for view in views if study.protocol.shows_prior or not view.days_earlier]


def _months(days: int) -> int:
    """Only the current exam is 0 months old."""
    return days and max(round(days / _DAYS_IN_A_MONTH), 1)


def describe_worklist(study: Study, todo: Worklist, address: Address) -> dict[str, Any]:
    """The arm stays out, so that nothing differs until an assisted case is open."""
    views = _shown(study, _views(*(each.case_id for each in todo.upcoming)))
    upcoming = [
        {
            "url": address(each),
            "session": each.session,
            "exposure": salted_hmac("exposure", str((each.reader_id, exposure(each)))).hexdigest(),
            "images": [
                describe_image(view.as_drawn(), f"{address(each)}images/{view.place}/")
                | {"months_earlier": _months(view.days_earlier)}
                for view in views
                if view.case_id == each.case_id
            ],
        }
        for each in todo.upcoming
    ]
    return vars(todo) | {"upcoming": upcoming, "started": todo.started}


def describe_case(
    study: Study, assignment: Assignment, predictions: Iterable[Prediction], address: Address
) -> dict[str, Any]:
    """For an open assignment only."""
    protocol, case = study.protocol, assignment.case
    ai = None
    if assignment.arm == ASSISTED and study.model:
        similar = [
            {name: each[name] for name in ("side", "malignant", "similarity")}
            | {"url": f"{address(assignment)}similar/{at}/"}
            for at, each in enumerate(case.similar)
        ]
        ai = describe_assistance(study.model, list(predictions), protocol.ai_shows)
        ai["similar"] = similar
    timer = {"seconds": 0} if protocol.shows_timer else {}
    return {"ai": ai, "age": case.attributes["age"] if protocol.shows_age else "", **timer}


def feedback(study: Study, assignment: Assignment) -> dict[str, Any] | None:
    """A practice case's truth, once its last step is answered."""
    has_second_step = study.protocol.is_sequential and assignment.arm == UNASSISTED
    return assignment.case.truth if assignment.is_practice and not has_second_step else None


def case_level(study: Study, assignment: Assignment, place: int, level: int) -> HttpResponse:
    for view in _shown(study, _stored_views(assignment.case_id)):
        if view.place == place:
            return level_response(view.image, level)
    raise Http404


def similar_case(assignment: Assignment, index: int) -> HttpResponse:
    if assignment.arm != ASSISTED or index >= len(assignment.case.similar):
        raise Http404
    return thumbnail_response(Image.objects.get(pk=assignment.case.similar[index]["image"]))
