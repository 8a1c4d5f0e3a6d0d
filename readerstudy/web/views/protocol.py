"""The pages on which a draft's protocol is filled in, one after another."""

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render

from readerstudy.ai.catalogue import visible_models
from readerstudy.library.datasets import visible_datasets
from readerstudy.studies import drafting
from readerstudy.studies.candidates import screen
from readerstudy.studies.case_list import draw_case_list
from readerstudy.studies.models import Role, Study
from readerstudy.studies.planning import balance_table
from readerstudy.studies.protocol import SECTIONS
from readerstudy.studies.protocol.files import as_toml, described
from readerstudy.web.access import coordinator, refusals_shown, signed_in, study_as, submitted
from readerstudy.web.downloads import download
from readerstudy.web.forms.protocol import FORMS, SectionForm
from readerstudy.web.forms.studies import CasesForm, DatasetNamesForm, StudyForm

_NEXT = {
    "design": "cases",
    "cases": "room",
    "room": "answers",
    "answers": "surveys",
    "surveys": "analysis",
}


def new_study(request: HttpRequest) -> HttpResponse:
    user = coordinator(request)
    form = StudyForm(submitted(request), request.FILES or None, user)
    if form.is_valid():
        with refusals_shown(request):
            study = drafting.create_study(form.cleaned_data["name"], user, **form.settings())
            if form.original:
                model = visible_models(user).filter(studies=form.original).first()
                drafting.choose_model(study, model, user)
            return redirect("study", study.pk)
    return render(request, "studies/new.html", {"form": form})


def section(request: HttpRequest, study_id: int, name: str) -> HttpResponse:
    study, user = study_as(request, study_id, Role.COORDINATOR), signed_in(request)
    if name not in SECTIONS:
        raise Http404
    if name == "cases":
        return _cases(request, study)
    if study.state != Study.State.DRAFT:
        return redirect("study-protocol", study.pk)
    form = FORMS.get(SECTIONS[name], SectionForm)(submitted(request), SECTIONS[name], study, user)
    if form.is_valid():
        with refusals_shown(request), transaction.atomic():
            drafting.change_protocol(study, user, **form.settings())
            if "model" in form.fields:
                drafting.choose_model(study, form.cleaned_data["model"], user)
            if name in _NEXT:
                return redirect("study-section", study.pk, _NEXT[name])
            return redirect("study-people" if name == "analysis" else "study", study.pk)
    return render(request, "studies/section.html", {"study": study, "form": form, "here": name})


def _cases(request: HttpRequest, study: Study) -> HttpResponse:
    user, context = signed_in(request), {"study": study, "here": "cases"}
    if study.state == Study.State.DRAFT:
        is_naming = "rename" in request.POST
        names = DatasetNamesForm(request.POST if is_naming else None, study, user)
        form = CasesForm(None if is_naming else submitted(request), study, user)
        with refusals_shown(request):
            if names.is_valid():
                drafting.rename_datasets(study, names.names(), user)
                return redirect(request.path)
            if "refresh" not in request.POST and form.is_valid():
                draw_case_list(study, user, **form.settings())
                messages.success(request, f"Drew {study.cases.count()} cases.")
                return redirect(f"{request.path}#drawn")
        study.refresh_from_db()
        datasets = visible_datasets(user).filter(name__in=form["datasets"].value() or ())
        unit = "breast" if form["unit"].value() == "breast" else "exam"
        if "refresh" in request.POST:
            form.errors.clear()
        table = form.table(screen(datasets, unit, study.model).eligible)
        context |= {"form": form, "names": names, "table": table}
    strata = study.protocol.strata
    columns, rows = balance_table(study)
    context |= {
        "cases": [(case, strata[case.stratum]) for case in study.cases.select_related("patient")],
        "balance": {"columns": columns, "rows": list(rows)},
    }
    return render(request, "studies/cases.html", context)


def summary(request: HttpRequest, study_id: int) -> HttpResponse:
    study = study_as(request, study_id, Role.COORDINATOR)
    context = {"study": study, "sections": described(study.protocol)}
    return render(request, "studies/protocol.html", context)


def protocol_file(request: HttpRequest, study_id: int) -> StreamingHttpResponse:
    study = study_as(request, study_id, Role.COORDINATOR)
    return download([as_toml(study.protocol).encode()], study.name, "toml")
