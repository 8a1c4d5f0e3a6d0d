"""The audit trail: a study's for its coordinators, and all of it for administrators."""

from django.core.paginator import Paginator
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import render

from evaluation.writing import csv_lines
from readerstudy.audit import trail
from readerstudy.studies.models import Role, Study
from readerstudy.web.access import administrator, study_as
from readerstudy.web.downloads import download

_EVENTS_PER_PAGE = 100


def whole_trail(request: HttpRequest) -> HttpResponseBase:
    administrator(request)
    return _trail(request, None, "audit/whole.html")


def study_trail(request: HttpRequest, study_id: int) -> HttpResponseBase:
    return _trail(request, study_as(request, study_id, Role.COORDINATOR), "studies/audit.html")


def _trail(request: HttpRequest, study: Study | None, template: str) -> HttpResponseBase:
    words = request.GET.get("q", "").replace("\0", "")[:200]
    events = trail.containing(trail.events_of(study), words)
    if "csv" in request.GET:
        return download(csv_lines(trail.as_rows(events)), f"{study or ''} audit", "csv")
    page = Paginator(events, _EVENTS_PER_PAGE).get_page(request.GET.get("page"))
    rows = [(event, trail.as_row(event)) for event in page]
    return render(request, template, {"study": study, "page": page, "rows": rows, "words": words})
