"""Answering. These views use no messages, since those would be stored in the person's session."""

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from evaluation.errors import InputError
from readerstudy.studies.surveying import due_surveys
from readerstudy.surveys.models import Survey, Ticket
from readerstudy.surveys.responding import keep_draft, respond, ticket_of
from readerstudy.web.access import signed_in
from readerstudy.web.forms.survey_answers import ResponseForm


@never_cache
def by_account(request: HttpRequest, survey_id: int) -> HttpResponse:
    survey, user = get_object_or_404(Survey, pk=survey_id), signed_in(request)
    was_asked = survey.is_closed and survey.tickets.filter(user=user).exists()
    if not was_asked and survey not in due_surveys(user):
        raise Http404
    return _answer(request, ticket_of(survey, user))


# The token is the only authority here, and a refusal would write it to the log.
@csrf_exempt
@login_not_required
@never_cache
def by_link(request: HttpRequest, token: str) -> HttpResponse:
    return _answer(request, get_object_or_404(Ticket, token=token, user=None))


def _answer(request: HttpRequest, ticket: Ticket) -> HttpResponse:
    survey, refusal = ticket.survey, ""
    form = ResponseForm(request.POST or ticket.draft or None, survey)
    is_sent = request.method == "POST" and "keep" not in request.POST
    if is_sent and form.is_valid():
        try:
            respond(ticket, **form.response())
            return redirect(f"{request.path}?sent")
        except InputError as problem:
            refusal = str(problem)
    elif request.POST:
        keep_draft(ticket, form.draft())
        if request.POST.get("keep") == "quietly":
            return JsonResponse({})
    context = {"ticket": ticket, "survey": survey, "form": form, "refusal": refusal}
    return render(request, "surveys/answer.html", context | {"is_sent": is_sent})
