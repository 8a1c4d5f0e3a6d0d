from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from readerstudy.studies.models import Role, Study
from readerstudy.surveys.responding import has_responded, respond
from readerstudy.web.access import refusals_shown, signed_in, study_as, submitted
from readerstudy.web.forms.surveys import ResponseForm


def survey(request: HttpRequest, study_id: int) -> HttpResponse:
    study, user = study_as(request, study_id, Role.EVALUATOR), signed_in(request)
    if study.state == Study.State.DRAFT or study.is_simulated:
        raise Http404
    form = ResponseForm(submitted(request), study.survey.questionnaire)
    if form.is_valid():
        with refusals_shown(request):
            respond(study.survey, user, form.answers())
        return redirect("survey", study.pk)
    context = {"study": study, "form": form, "answered": has_responded(study.survey, user)}
    return render(request, "surveys/survey.html", context)
