"""The pages of a survey's managers."""

from typing import Any

import segno
from django.conf import settings
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from evaluation import ueq
from evaluation.errors import InputError
from evaluation.ueq.planning import PLANNING_SDS
from readerstudy.audit.trail import as_row, events_of
from readerstudy.studies.surveying import managed_surveys
from readerstudy.surveys import managing
from readerstudy.surveys.findings import findings_of
from readerstudy.surveys.models import Survey
from readerstudy.web.access import coordinator, public_address, refusals_shown, signed_in, submitted
from readerstudy.web.forms.surveys import ChoicesForm, InviteForm, LinksForm, SurveyForm
from readerstudy.web.survey_downloads import DOWNLOADS
from readerstudy.web.survey_results import results_of

_PLANNED_PEOPLE = (5, 10, 20, 30, 50, 100)


def managed_survey(request: HttpRequest, survey_id: int | str) -> Survey:
    if not str(survey_id).isdecimal():
        raise Http404
    return get_object_or_404(managed_surveys(signed_in(request)), pk=survey_id)


def index(request: HttpRequest) -> HttpResponse:
    surveys = managed_surveys(signed_in(request)).annotate(answered=Count("responses"))
    if not surveys.exists():
        coordinator(request)
    return render(request, "surveys/list.html", {"surveys": surveys.order_by("-pk")})


def new(request: HttpRequest) -> HttpResponse:
    user, form = coordinator(request), SurveyForm(submitted(request))
    if form.is_valid():
        with refusals_shown(request):
            return redirect("survey", managing.create_survey(user, **form.cleaned_data).pk)
    widths = {
        level: [ueq.planned_width(people, level) for people in _PLANNED_PEOPLE]
        for level in PLANNING_SDS
    }
    context = {"form": form, "people": _PLANNED_PEOPLE, "widths": widths}
    return render(request, "surveys/new.html", context)


def manage(request: HttpRequest, survey_id: int) -> HttpResponse:
    survey, user = managed_survey(request, survey_id), signed_in(request)
    inviting = InviteForm(request.POST if "usernames" in request.POST else None)
    linking = LinksForm(request.POST if "count" in request.POST else None)
    with refusals_shown(request):
        if survey.owner and inviting.is_valid():
            managing.invite(survey, inviting.cleaned_data["usernames"], user)
            return redirect(request.path)
        if linking.is_valid():
            managing.make_links(survey, linking.cleaned_data["count"], user)
            return redirect("survey-links", survey.pk)
        if "remove_imported" in request.POST:
            managing.remove_imported(survey, user)
            return redirect(request.path)
        if "close" in request.POST:
            managing.close_survey(survey, user)
            return redirect("survey-results", survey.pk)
    context = {
        "survey": survey,
        "inviting": inviting,
        "linking": linking,
        "people": survey.tickets.exclude(user=None).select_related("user"),
        "links": survey.tickets.filter(user=None).count(),
        "events": [(each, as_row(each)) for each in events_of(survey)],
    }
    return render(request, "surveys/manage.html", context)


def links(request: HttpRequest, survey_id: int) -> HttpResponse:
    survey = managed_survey(request, survey_id)
    cards = []
    for ticket in survey.tickets.filter(user=None, survey__is_closed=False):
        address = public_address(request, reverse("survey-link", args=[ticket.token]))
        # A fixed mask spares the search among eight, which takes most of the time.
        code = segno.make_qr(address, error="m", mask=2).svg_data_uri(light="white", omitsize=True)
        cards.append((address, code, ticket.is_used and not survey.is_anonymous))
    context = {"survey": survey, "cards": cards, "is_local": not settings.PUBLIC_URL}
    return render(request, "surveys/links.html", context)


def results(request: HttpRequest, survey_id: int) -> HttpResponseBase:
    survey, user = managed_survey(request, survey_id), signed_in(request)
    form = ChoicesForm(submitted(request), survey)
    if form.is_valid():
        managing.choose_analysis(
            survey, user, *(form.cleaned_data[n] for n in ("benchmark", "reason"))
        )
        return redirect(request.get_full_path())
    alike = {"questionnaire_name": survey.questionnaire_name, "is_simulated": survey.is_simulated}
    others = managed_surveys(user).filter(**alike).exclude(pk=survey.pk)
    context: dict[str, Any] = {"survey": survey, "form": form, "others": others}
    try:
        findings = findings_of(survey)
        by = request.GET.get("by", "group")
        context |= {"findings": findings, "by": by}
        against = request.GET.get("against")
        found = results_of(findings, by, managed_survey(request, against) if against else None)
    except InputError as reason:
        return render(request, "surveys/results.html", context | {"reason": str(reason)})
    if (kind := request.GET.get("download")) in DOWNLOADS:
        return found.download(kind)
    context |= {"report": {"blocks": found.blocks()}, "downloads": DOWNLOADS}
    return render(request, "surveys/results.html", context)
