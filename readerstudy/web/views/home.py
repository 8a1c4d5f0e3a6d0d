from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from readerstudy.reading.worklist import worklist
from readerstudy.studies.models import Role, Study
from readerstudy.studies.surveying import due_surveys
from readerstudy.surveys.responding import has_responded
from readerstudy.web.access import signed_in


@login_not_required
def home(request: HttpRequest) -> HttpResponse:
    if not request.user.is_authenticated:
        return redirect("account_login")
    user, now = signed_in(request), timezone.now()
    memberships = list(user.memberships.select_related("study").order_by("-study"))
    launched = [each for each in memberships if each.study.state != Study.State.DRAFT]
    coordinated = [each.study for each in memberships if each.role == Role.COORDINATOR]
    context = {
        "reading": [
            (each.study, worklist(each, now)) for each in launched if each.role == Role.READER
        ],
        "surveys": [(each, has_responded(each, user)) for each in due_surveys(user)],
        "coordinated": coordinated,
        "researched": [
            each.study
            for each in launched
            if each.role == Role.RESEARCHER and each.study not in coordinated
        ],
    }
    return render(request, "home.html", context)
