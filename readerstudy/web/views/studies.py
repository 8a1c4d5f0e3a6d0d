"""A study's overview: the design check before launch, and the dashboard after it."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from readerstudy.reading import monitoring
from readerstudy.reading.locking import lock_data
from readerstudy.studies import design_check, drafting
from readerstudy.studies.forecast import forecast
from readerstudy.studies.launching import launch
from readerstudy.studies.model_check import needed_predictions
from readerstudy.studies.models import Case, Role, Study
from readerstudy.studies.roles import readers
from readerstudy.web.access import refusals_shown, signed_in, study_as

_FLAGS_SHOWN = 100


def overview(request: HttpRequest, study_id: int) -> HttpResponse:
    study = study_as(request, study_id, Role.COORDINATOR)
    protocol = study.protocol
    context = {
        "study": study,
        "words": {name: protocol.in_words(name) for name in type(protocol).model_fields},
        "case_count": study.cases.filter(purpose=Case.Purpose.MAIN).count(),
    }
    if study.state == Study.State.DRAFT:
        return render(request, "studies/draft.html", context | _readiness(study))
    progress = monitoring.reader_progress(study)
    current = [row.worklist for row in progress if not row.reader.is_withdrawn]
    context |= {
        "progress": progress,
        "sites": monitoring.site_progress(progress),
        "flags": monitoring.flags(study)[:_FLAGS_SHOWN],
        "unread": sum(each.total - each.done for each in current),
    }
    return render(request, "studies/running.html", context)


def _readiness(study: Study) -> dict[str, object]:
    predictions = needed_predictions(study)
    return {
        "reader_count": readers(study).count(),
        "blockers": design_check.blockers(study, predictions),
        "cautions": design_check.cautions(study),
        "predictions": len(predictions),
        "predictions_missing": predictions.count(None),
        "predictions_failed": sum(bool(made and made.failure) for made in predictions),
        "forecast": forecast(study),
    }


def reading_log(request: HttpRequest, study_id: int, membership_id: int) -> HttpResponse:
    study = study_as(request, study_id, Role.COORDINATOR)
    reader = get_object_or_404(readers(study), pk=membership_id)
    context = {"study": study, "reader": reader, "log": monitoring.reading_log(reader)}
    return render(request, "studies/log.html", context | {"here": "study"})


@require_POST
def act(request: HttpRequest, study_id: int, action: str) -> HttpResponse:
    study, user = study_as(request, study_id, Role.COORDINATOR), signed_in(request)
    with refusals_shown(request):
        match action:
            case "predict":
                drafting.choose_model(study, study.model, user)
            case "launch":
                launch(study, user)
                messages.success(request, "Launched. Readers now find the study when they sign in.")
            case "lock":
                lock_data(study, user)
                return redirect("results", study.pk)
            case _:
                raise Http404
    return redirect("study", study.pk)
