from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from readerstudy.ai.catalogue import prediction_jobs, request_predictions, unseen_inputs
from readerstudy.ai.trying import try_breast
from readerstudy.jobs.models import Job
from readerstudy.library.datasets import visible_datasets
from readerstudy.library.pixels import STANDARD_VIEWS
from readerstudy.web.access import coordinator, refusals_shown, submitted, visible_exam
from readerstudy.web.forms.predicting import DatasetForm, TryForm
from readerstudy.web.views.training import visible_model

_PER_PAGE = 50


def predictions(request: HttpRequest, model_id: int) -> HttpResponse:
    user, model = coordinator(request), visible_model(request, model_id)
    form = DatasetForm(submitted(request), user)
    if form.is_valid():
        inputs, seen = unseen_inputs(model, [form.cleaned_data["dataset"]])
        request_predictions(model, inputs)
        if seen:
            messages.info(request, f"Breasts passed over as seen in training: {seen}.")
        return redirect("predictions", model.pk)
    rows = (
        model.predictions.filter(breast__exam__dataset__in=visible_datasets(user))
        .select_related("breast__exam__dataset")
        .defer("heatmaps", "marks", "similar")
        .order_by(F("score").desc(nulls_last=True), "pk")
    )
    context = {
        "model": model,
        "form": form,
        "job": prediction_jobs(model).first(),
        "page": Paginator(rows, _PER_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "models/predictions.html", context)


def try_pair(request: HttpRequest) -> HttpResponse:
    user = coordinator(request)
    form = TryForm(submitted(request), request.FILES or None, user, request.GET.get("model"))
    if form.is_valid():
        chosen = form.cleaned_data
        uploads = {view: chosen[view] for view in STANDARD_VIEWS if chosen[view]}
        with refusals_shown(request):
            breast, job = try_breast(chosen["model"], uploads, chosen["side"], user)
            return redirect("trying", chosen["model"].pk, breast.exam_id, job and job.pk)
    return render(request, "models/try.html", {"form": form})


def trying(request: HttpRequest, model_id: int, exam_id: int, job_id: int) -> HttpResponse:
    """Waits for the prediction, then opens the viewer."""
    model, exam = visible_model(request, model_id), visible_exam(request, exam_id)
    job = get_object_or_404(prediction_jobs(model), pk=job_id)
    if job.state != Job.State.DONE:
        return render(request, "models/trying.html", {"model": model, "job": job})
    viewer = f"{reverse('exam', args=[exam.pk])}?model={model.pk}"
    return (
        HttpResponseClientRedirect(viewer) if "HX-Request" in request.headers else redirect(viewer)
    )
