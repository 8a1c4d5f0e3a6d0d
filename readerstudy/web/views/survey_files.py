"""Files of responses: analysing one without storing it, and importing one after a preview."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from evaluation import ueq
from evaluation.errors import InputError
from readerstudy.results.document import Block, Paragraph
from readerstudy.results.survey_blocks import all_blocks
from readerstudy.surveys import managing
from readerstudy.web.access import signed_in, submitted
from readerstudy.web.forms.surveys import AnalysisForm, FileForm
from readerstudy.web.survey_downloads import DOWNLOADS, survey_download
from readerstudy.web.views.surveys import managed_survey


def analyze(request: HttpRequest) -> HttpResponseBase:
    form = AnalysisForm(submitted(request), request.FILES or None)
    if not form.is_valid():
        return _page(request, form)
    try:
        file = form.responses()
        choices = {name: form.cleaned_data[name] for name in ("benchmark", "exclude_suspicious")}
        report = ueq.report(file.responses, file.groups, **choices)
    except InputError as problem:
        return _page(request, form, problem=problem)
    blocks: list[Block] = [
        *(Paragraph(note, "warning") for note in file.notes),
        *all_blocks(report),
    ]
    if (kind := request.POST.get("download")) in DOWNLOADS:
        return survey_download(kind, report.analysis.questionnaire.title, report, blocks)
    return _page(request, form, file=file, report={"blocks": blocks}, downloads=DOWNLOADS)


def import_file(request: HttpRequest, survey_id: int) -> HttpResponse:
    """The browser sends the file again to store it, so the server keeps no copy meanwhile."""
    survey = managed_survey(request, survey_id)
    form = FileForm(submitted(request), request.FILES or None)
    if survey.is_closed or not survey.takes_guests:
        return redirect("survey", survey.pk)
    if not form.is_valid():
        return _page(request, form, survey=survey)
    try:
        file = form.read(questionnaire=survey.questionnaire_name)
        managing.check_import(survey, file)
        if request.POST.get("previewed") == managing.digest(file):
            managing.import_responses(survey, file, signed_in(request))
            messages.success(request, f"Responses imported: {len(file.responses)}.")
            return HttpResponseClientRedirect(reverse("survey", args=[survey.pk]))
    except InputError as problem:
        return _page(request, form, survey=survey, problem=problem)
    groups = [name for name in dict.fromkeys(file.groups) if name]
    return _page(
        request, form, survey=survey, file=file, groups=groups, digest=managing.digest(file)
    )


def _page(request: HttpRequest, form: FileForm, **context: Any) -> HttpResponse:
    """htmx gets the result alone, so that the chosen file stays in the form."""
    part = "_result" if "HX-Request" in request.headers else ""
    return render(request, f"surveys/file{part}.html", {"form": form, **context})
