from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from readerstudy.ai.models import OutputImport, Prediction
from readerstudy.ai.outputs import staging
from readerstudy.ai.outputs.combining import Rules, combine, join
from readerstudy.ai.outputs.importing import import_output, read_findings, summarise
from readerstudy.library.datasets import visible_datasets
from readerstudy.web.access import coordinator, refusals_shown, submitted
from readerstudy.web.forms.outputs import OutputFilesForm, OutputRulesForm

_PREVIEWED = 10


def upload(request: HttpRequest) -> HttpResponse:
    user = coordinator(request)
    form = OutputFilesForm(submitted(request), user, request.FILES or None)
    if form.is_valid():
        with refusals_shown(request):
            staged = staging.stage(form.cleaned_data["dataset"], form.cleaned_data["output"], user)
            return redirect("preview-output", staged.pk)
    return render(request, "models/output_upload.html", {"form": form})


def preview(request: HttpRequest, import_id: int) -> HttpResponse:
    user = coordinator(request)
    own = OutputImport.objects.filter(owner=user, dataset__in=visible_datasets(user))
    staged = get_object_or_404(own, pk=import_id)
    if "discard" in request.POST:
        staging.discard(staged)
        return redirect("models")
    predictions: list[Prediction] = []
    with refusals_shown(request):
        joined = join(read_findings(staging.staged_files(staged)), staged.dataset)
        form = OutputRulesForm(submitted(request), has_unmatched=bool(joined.unmatched))
        with refusals_shown(request):
            if form.is_valid():
                chosen = dict(form.cleaned_data)
                name, skip = chosen.pop("name"), chosen.pop("skip_unmatched", False)
                predictions = combine(joined, rules := Rules(**chosen))
                if "import" in request.POST:
                    model = import_output(
                        name, staged.dataset, joined, rules, skip_unmatched=skip, actor=user
                    )
                    staging.discard(staged)
                    return redirect("model", model.pk)
        scored = [each for each in predictions if each.score is not None]
        context = {
            "staged": staged,
            "form": form,
            "summary": summarise(joined, predictions),
            "is_previewed": bool(predictions),
            "highest": sorted(scored, key=lambda each: -(each.score or 0))[:_PREVIEWED],
        }
        return render(request, "models/output_preview.html", context)
    return redirect("import-output")
