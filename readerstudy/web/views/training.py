from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from evaluation.figures import as_svg
from evaluation.model_figures import loss_figure
from readerstudy.ai import folders, planning, reports
from readerstudy.ai.catalogue import start_training, visible_models
from readerstudy.ai.deleting import delete_model
from readerstudy.ai.models import AiModel
from readerstudy.studies.assistance import patients_of
from readerstudy.web.access import coordinator, refusals_shown, submitted
from readerstudy.web.downloads import model_archive
from readerstudy.web.forms.predicting import AddModelForm
from readerstudy.web.forms.training import TrainingForm


def visible_model(request: HttpRequest, model_id: int) -> AiModel:
    return get_object_or_404(visible_models(coordinator(request)), pk=model_id)


def model_list(request: HttpRequest) -> HttpResponse:
    models = visible_models(coordinator(request)).select_related("job").prefetch_related("datasets")
    return render(request, "models/list.html", {"models": models})


def model(request: HttpRequest, model_id: int) -> HttpResponse:
    model = visible_model(request, model_id)
    curves = reports.loss_curves(model)
    context = {
        "model": model,
        "folds": model.folds.order_by("pk"),
        "parts": reports.named_parts(model),
        "notes": reports.notes(model),
        "over_folds": reports.over_folds(model),
        "stages": reports.stage_rows(model),
        "epochs_plotted": sum(len(curve["training"]) for curve in curves.values()),
        "can_be_extended": planning.can_be_extended(model),
    }
    return render(request, "models/model.html", context)


def losses(request: HttpRequest, model_id: int) -> HttpResponse:
    if not (curves := reports.loss_curves(visible_model(request, model_id))):
        return HttpResponse(status=204)
    # The page puts the number of epochs in the address, and redraws itself every second.
    headers = {"Cache-Control": "private, max-age=3600"}
    return HttpResponse(as_svg(loss_figure(curves)), "image/svg+xml", headers=headers)


def train(request: HttpRequest, model_id: int | None = None) -> HttpResponse:
    """With `model_id`, a new version of that model."""
    user, base = coordinator(request), visible_model(request, model_id) if model_id else None
    form = TrainingForm(submitted(request), user, base)
    if form.is_valid():
        chosen = form.cleaned_data
        patients = patients_of(chosen.pop("keep_out", []))
        with refusals_shown(request):
            started = start_training(**chosen, keep_out=patients, base=base, actor=user)
            return redirect("model", started.pk)
    return render(request, "models/train.html", {"form": form, "base": base})


@require_POST
def steer(request: HttpRequest, model_id: int) -> HttpResponse:
    change = planning.resume_training if "resume" in request.POST else planning.cancel_training
    with refusals_shown(request):
        change(visible_model(request, model_id), coordinator(request))
    return redirect("model", model_id)


@require_POST
def delete(request: HttpRequest, model_id: int) -> HttpResponse:
    model, user = visible_model(request, model_id), coordinator(request)
    with refusals_shown(request):
        delete_model(model, request.POST.get("name", ""), user)
        return redirect("models")
    return redirect("model", model_id)


def download(request: HttpRequest, model_id: int) -> HttpResponseBase:
    model = visible_model(request, model_id)
    with refusals_shown(request):
        return model_archive(model, coordinator(request))
    return redirect("model", model_id)


def add(request: HttpRequest) -> HttpResponse:
    user, form = coordinator(request), AddModelForm(submitted(request), request.FILES or None)
    if form.is_valid():
        chosen = form.cleaned_data
        with refusals_shown(request):
            if chosen["archive"]:
                added = folders.import_archive(chosen["archive"], chosen["name"], user)
            else:
                added = folders.add_ready_made(chosen["family"], chosen["name"], user)
            return redirect("model", added.pk)
    return render(request, "models/add.html", {"form": form})
