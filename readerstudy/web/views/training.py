from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from readerstudy.ai.catalogue import start_training, visible_models
from readerstudy.studies.models import Case
from readerstudy.web.access import coordinator, refusals_shown, submitted
from readerstudy.web.forms.training import TrainingForm


def model_list(request: HttpRequest) -> HttpResponse:
    models = visible_models(coordinator(request)).select_related("job").prefetch_related("datasets")
    return render(request, "models/list.html", {"models": models})


def model(request: HttpRequest, model_id: int) -> HttpResponse:
    model = get_object_or_404(visible_models(coordinator(request)), pk=model_id)
    return render(request, "models/model.html", {"model": model})


def train(request: HttpRequest) -> HttpResponse:
    user = coordinator(request)
    form = TrainingForm(submitted(request), user)
    if form.is_valid():
        chosen = form.cleaned_data
        kept_out = Case.objects.filter(study__in=chosen.pop("keep_out", []))
        with refusals_shown(request):
            patients = list(kept_out.values_list("patient", flat=True))
            return redirect("model", start_training(**chosen, keep_out=patients, actor=user).pk)
    return render(request, "models/train.html", {"form": form})
