"""A coordinator's pages for one study."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from readerstudy.library.datasets import visible_datasets
from readerstudy.reading.monitoring import lock_data, reader_progress
from readerstudy.studies import design_check, drafting
from readerstudy.studies.assistance import find_predictions
from readerstudy.studies.case_list import draw_case_list, eligible_cases
from readerstudy.studies.launching import launch
from readerstudy.studies.models import Role, Study
from readerstudy.studies.protocol import DESIGNS, GROUPS, ORDERS, UNITS
from readerstudy.studies.roles import readers
from readerstudy.web.access import coordinator, refusals_shown, signed_in, study_as, submitted
from readerstudy.web.forms.studies import CaseListForm, DesignForm, StudyForm


def new_study(request: HttpRequest) -> HttpResponse:
    user = coordinator(request)
    form = StudyForm(submitted(request))
    if form.is_valid():
        return redirect("study", drafting.create_study(form.cleaned_data["name"], user).pk)
    return render(request, "studies/new.html", {"form": form})


def overview(request: HttpRequest, study_id: int) -> HttpResponse:
    study = study_as(request, study_id, Role.COORDINATOR)
    protocol = study.protocol
    context = {
        "study": study,
        "unit": UNITS[protocol.unit],
        "design": DESIGNS[protocol.design],
        "order": ORDERS[protocol.order],
    }
    if study.state == Study.State.DRAFT:
        return render(request, "studies/draft.html", context | _readiness(study))
    progress = list(reader_progress(study))
    unread = sum(reader.total - reader.done for reader in progress)  # type: ignore[attr-defined]
    return render(
        request, "studies/running.html", context | {"progress": progress, "unread": unread}
    )


def _readiness(study: Study) -> dict[str, object]:
    predictions = [made for _, _, made in find_predictions(study)]
    return {
        "reader_count": readers(study).count(),
        "blockers": design_check.blockers(study),
        "cautions": design_check.cautions(study),
        "predictions": predictions,
        "predictions_missing": predictions.count(None),
        "predictions_failed": sum(bool(made and made.failure) for made in predictions),
    }


@require_POST
def act(request: HttpRequest, study_id: int, action: str) -> HttpResponse:
    study, user = study_as(request, study_id, Role.COORDINATOR), signed_in(request)
    with refusals_shown(request):
        match action:
            case "predict":
                drafting.retry_predictions(study)
            case "launch":
                launch(study, user)
                messages.success(request, "Launched. Readers now find the study when they sign in.")
            case "lock":
                lock_data(study, user)
                return redirect("results", study.pk)
            case _:
                raise Http404
    return redirect("study", study.pk)


def cases(request: HttpRequest, study_id: int) -> HttpResponse:
    study, user = study_as(request, study_id, Role.COORDINATOR), signed_in(request)
    datasets = list(visible_datasets(user))
    form = CaseListForm(submitted(request), study.protocol, datasets)
    if form.is_valid():
        with refusals_shown(request):
            draw_case_list(
                study, form.cleaned_data["unit"], form.strata(), form.cleaned_data["seed"], user
            )
            messages.success(request, f"Drew {study.cases.count()} cases.")
            return redirect("study-cases", study.pk)

    eligible = eligible_cases(study, datasets if study.state == Study.State.DRAFT else [])
    grid: dict[str, list] = {dataset.name: [] for dataset in datasets}
    for name, cell in form.cells.items():
        available = {
            unit: len({each.person for each in found if cell.admits(each.attributes)})
            for unit, found in eligible.items()
        }
        grid[cell.dataset].append((form[name], available))
    strata = study.protocol.strata
    context = {
        "study": study,
        "form": form,
        "groups": GROUPS,
        "grid": grid.items(),
        "cases": [(case, strata[case.stratum]) for case in study.cases.select_related("patient")],
    }
    return render(request, "studies/cases.html", context)


def design(request: HttpRequest, study_id: int) -> HttpResponse:
    study, user = study_as(request, study_id, Role.COORDINATOR), signed_in(request)
    form = DesignForm(submitted(request), study, user)
    if form.is_valid():
        with refusals_shown(request):
            drafting.set_design(study, actor=user, **form.cleaned_data)
            return redirect("study", study.pk)
    return render(request, "studies/design.html", {"study": study, "form": form})
