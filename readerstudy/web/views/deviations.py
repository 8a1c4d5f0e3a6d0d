from collections.abc import Iterable, Iterator

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from readerstudy.reading.deviations import describe_truth
from readerstudy.studies.case_list import LibraryChange, library_changes
from readerstudy.studies.models import Case, Role, Study
from readerstudy.web.access import refusals_shown, signed_in, study_as, submitted
from readerstudy.web.forms.deviations import FORMS


def deviations(request: HttpRequest, study_id: int) -> HttpResponse:
    study = study_as(request, study_id, Role.COORDINATOR)
    changes = library_changes(study) if study.state == Study.State.OPEN else ()
    context = {
        "study": study,
        "deviations": study.deviations.select_related("actor"),
        "kinds": {kind: form.title for kind, form in FORMS.items() if kind != "adoption"},
        "library_changes": list(_worth_showing(changes)),
    }
    return render(request, "studies/deviations.html", context)


def _worth_showing(changes: Iterable[LibraryChange]) -> Iterator[tuple[Case, str, str, bool]]:
    for change in changes:
        case, truth = change.case, change.truth
        has_new_truth = truth not in (case.drawn_truth, case.truth)
        if not case.is_excluded and (change.has_other_images or has_new_truth):
            yield case, describe_truth(case.truth), describe_truth(truth), truth != case.truth


def new_deviation(request: HttpRequest, study_id: int, kind: str) -> HttpResponse:
    study = study_as(request, study_id, Role.COORDINATOR)
    if kind not in FORMS:
        raise Http404
    form = FORMS[kind](submitted(request), study, request.GET.dict())
    if form.is_valid():
        with refusals_shown(request):
            form.apply(signed_in(request))
            messages.success(request, "Done, and listed as a deviation.")
            return redirect("study-deviations", study.pk)
    context = {"study": study, "form": form, "here": "study-deviations"}
    return render(request, "studies/deviation.html", context)
