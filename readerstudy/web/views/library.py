from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from readerstudy.jobs.models import Job
from readerstudy.library import uploads
from readerstudy.library.datasets import visible_datasets
from readerstudy.library.models import Image
from readerstudy.library.overview import totals
from readerstudy.studies.roles import grant_dataset, revoke_dataset
from readerstudy.web.access import (
    administrator,
    coordinator,
    refusals_shown,
    signed_in,
    visible_exam,
)
from readerstudy.web.forms.library import UploadForm
from readerstudy.web.forms.people import PersonForm

_EXAMS_PER_PAGE = 50


def library(request: HttpRequest) -> HttpResponse:
    user = coordinator(request)
    context = {
        "datasets": [(each, totals(each)) for each in visible_datasets(user)],
        "uploads": user.uploads.select_related("dataset", "job").order_by("-created_at"),
    }
    return render(request, "library/list.html", context)


def dataset(request: HttpRequest, dataset_id: int) -> HttpResponse:
    dataset = get_object_or_404(visible_datasets(signed_in(request)), pk=dataset_id)
    images = Prefetch("breasts__images", Image.objects.only("breast", "view"))
    exams = (
        dataset.exams.select_related("patient").prefetch_related(images).order_by("patient", "pk")
    )
    context = {
        "dataset": dataset,
        "totals": totals(dataset),
        "page": Paginator(exams, _EXAMS_PER_PAGE).get_page(request.GET.get("page")),
        "form": PersonForm(),
    }
    return render(request, "library/dataset.html", context)


@require_POST
def dataset_access(request: HttpRequest, dataset_id: int) -> HttpResponse:
    actor = administrator(request)
    dataset = get_object_or_404(visible_datasets(actor), pk=dataset_id)
    form = PersonForm(request.POST)
    if form.is_valid():
        change = revoke_dataset if "revoke" in request.POST else grant_dataset
        with refusals_shown(request):
            change(dataset, form.cleaned_data["person"], actor)
    return redirect("dataset", dataset.pk)


def exam(request: HttpRequest, exam_id: int) -> HttpResponse:
    return render(request, "library/exam.html", {"exam": visible_exam(request, exam_id)})


def new_upload(request: HttpRequest) -> HttpResponse:
    coordinator(request)
    return render(request, "library/upload.html", {"form": UploadForm()})


def upload(request: HttpRequest, upload_id: UUID) -> HttpResponse:
    upload = get_object_or_404(signed_in(request).uploads, pk=upload_id)
    if request.method == "POST":
        with refusals_shown(request):
            uploads.dismiss(upload)
            return redirect("dataset", upload.dataset_id)
    done = upload.job and upload.job.state == Job.State.DONE
    context = {"upload": upload, "report": uploads.read_report(upload) if done else None}
    return render(request, "library/report.html", context)
