"""Importing through the browser: upload, preview, progress and report."""

from collections import defaultdict
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from readerstudy.imaging.files import MAX_FILE_BYTES
from readerstudy.library import uploads
from readerstudy.library.datasets import visible_datasets
from readerstudy.library.deleting import delete_if_empty
from readerstudy.library.models import Upload
from readerstudy.library.preview import map_sheets, preview_upload
from readerstudy.library.staging import MAX_ARCHIVE_BYTES, Staging
from readerstudy.web.access import coordinator, refusals_shown, signed_in
from readerstudy.web.forms.library_imports import ChoicesForm, SheetForm, UploadForm


def own_upload(request: HttpRequest, upload_id: UUID) -> Upload:
    user = signed_in(request)
    return get_object_or_404(user.uploads, pk=upload_id, dataset__in=visible_datasets(user))


def new_upload(request: HttpRequest) -> HttpResponse:
    coordinator(request)
    context = {
        "form": UploadForm(initial={"dataset": request.GET.get("dataset")}),
        "file_limit": MAX_FILE_BYTES,
        "archive_limit": MAX_ARCHIVE_BYTES,
    }
    return render(request, "library/upload.html", context)


def upload(request: HttpRequest, upload_id: UUID) -> HttpResponse:
    upload = own_upload(request, upload_id)
    if "again" in request.POST:
        with refusals_shown(request):
            uploads.reopen(upload)
        return redirect("upload", upload.pk)
    return _report(request, upload) if upload.job else _preview(request, upload)


@require_POST
def replace_sheets(request: HttpRequest, upload_id: UUID) -> HttpResponse:
    upload, form = own_upload(request, upload_id), SheetForm(request.POST, request.FILES)
    form.is_valid()
    with refusals_shown(request):
        if "table" in request.POST:
            uploads.use_as_labels(upload, request.POST["table"])
        for kind, content in form.cleaned_data.items():
            if content:
                uploads.replace_sheet(upload, kind, content)
    return redirect("upload", upload.pk)


@require_POST
def dismiss(request: HttpRequest, upload_id: UUID) -> HttpResponse:
    upload = own_upload(request, upload_id)
    with refusals_shown(request):
        uploads.dismiss(upload)
        if delete_if_empty(upload.dataset, signed_in(request)):
            return redirect("library")
        return redirect("dataset", upload.dataset_id)
    return redirect("upload", upload_id)


def _preview(request: HttpRequest, upload: Upload) -> HttpResponse:
    """Problems quote the sheets, so they are shown here and never put in the session."""
    refused = None
    if request.method == "POST":
        sent = ChoicesForm(
            request.POST, upload.dataset, Staging(upload).choices, *map_sheets(upload)
        )
        if sent.is_valid():
            uploads.choose(upload, sent.chosen())
        else:
            refused = sent
    preview = preview_upload(upload)
    if "start" in request.POST and not (refused or preview.problem):
        uploads.start_import(upload)
        return redirect("upload", upload.pk)
    form = refused or ChoicesForm(
        None, upload.dataset, preview.choices, preview.labels, preview.pathology
    )
    context = {"upload": upload, "preview": preview, "form": form, "sheet_form": SheetForm()}
    return render(request, "library/preview.html", context)


def _report(request: HttpRequest, upload: Upload) -> HttpResponse:
    report = None if upload.is_running else uploads.read_report(upload)
    by_reason = defaultdict(list)
    for each in report.rejected if report else ():
        by_reason[each["reason"]].append(each["file"])
    context = {"upload": upload, "report": report, "set_aside": list(by_reason.items())}
    return render(request, "library/report.html", context)
