from collections.abc import Callable

from django.contrib import messages
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render

from evaluation.errors import InputError
from readerstudy.audit.models import record
from readerstudy.results import bundle
from readerstudy.results.analysis import Results, compute_results, results_of
from readerstudy.results.rehearsal import rehearse
from readerstudy.results.report import build_report
from readerstudy.results.word import as_docx
from readerstudy.results.workbook import build_workbook
from readerstudy.studies.models import Role
from readerstudy.web.access import coordinates, may_see_results, signed_in, study_as
from readerstudy.web.downloads import download

DOWNLOADS: dict[str, Callable[[Results], bytes]] = {
    "zip": lambda results: bundle.as_zip(bundle.build_bundle(results)),
    "docx": lambda results: as_docx(build_report(results)),
    "html": lambda results: bundle.as_html(build_report(results)),
    "xlsx": build_workbook,
}


def results(request: HttpRequest, study_id: int) -> HttpResponseBase:
    study = study_as(request, study_id, Role.COORDINATOR, Role.RESEARCHER)
    if not may_see_results(request, study):
        context = {"study": study, "coordinates": coordinates(request, study)}
        return render(request, "results/waiting.html", context)
    response = _respond(request, compute_results(study), study.name)
    if "download" in request.GET:
        record(signed_in(request), "exported", study, kind=request.GET["download"])
    return response


def rehearsal(request: HttpRequest, study_id: int) -> HttpResponseBase:
    study = study_as(request, study_id, Role.COORDINATOR)
    try:
        rehearsed = rehearse(study)
    except InputError as refusal:
        messages.error(request, str(refusal))
        return redirect("study", study.pk)
    return _respond(request, results_of(rehearsed), f"{study} simulated")


def _respond(request: HttpRequest, results: Results, title: str) -> HttpResponseBase:
    study = results.record.study
    if (kind := request.GET.get("download")) is None:
        context = {"study": study, "coordinates": coordinates(request, study)}
        return render(request, "results/results.html", context | {"report": build_report(results)})
    if kind not in DOWNLOADS:
        raise Http404
    return download([DOWNLOADS[kind](results)], title, kind)
