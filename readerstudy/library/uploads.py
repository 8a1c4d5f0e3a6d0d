"""Imports through the browser. Files and their names stay in staging, and are then erased."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import timedelta

from django.core.files import File
from django.core.files.base import ContentFile
from django.db import transaction
from django.utils import timezone

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.jobs.models import Job, Queue
from readerstudy.jobs.queueing import enqueue
from readerstudy.jobs.running import Work
from readerstudy.library.choices import Choices
from readerstudy.library.datasets import find_or_create_dataset
from readerstudy.library.importing import Report, import_images
from readerstudy.library.labels import LabelSheet
from readerstudy.library.models import Upload
from readerstudy.library.pathology import Biopsies, read_biopsies
from readerstudy.library.sheets import read_sheets, tables_among
from readerstudy.library.sources import SourceFile, server_path
from readerstudy.library.staging import LABELS, PATHOLOGY, Staging

KEEP_FOR = timedelta(days=7)


@transaction.atomic
def begin_upload(
    name: str,
    site: str,
    labels: File | None,
    birads_cut: str,
    actor: User,
    pathology: File | None = None,
    server_folder: str = "",
) -> Upload:
    if server_folder:
        server_path(server_folder)
    dataset = find_or_create_dataset(name, site, actor)
    upload = Upload.objects.create(dataset=dataset, owner=actor)
    staging = Staging(upload)
    try:
        staging.save_choices(Choices(birads_cut=birads_cut))
        staging.save_json("server folder", server_folder)
        for kind, content in ((LABELS, labels), (PATHOLOGY, pathology)):
            if content:
                staging.save_sheet(kind, content)
    except Exception:
        # The row is rolled back, and nothing would ever erase a folder without one.
        staging.erase()
        raise
    return upload


def add_file(upload: Upload, name: str, content: File | None) -> None:
    """Sending a name again replaces the file, so the browser can retry."""
    _unstarted(upload).add_file(name, content)


def replace_sheet(upload: Upload, kind: str, content: File) -> None:
    staging = _unstarted(upload)
    staging.save_sheet(kind, content)
    if kind == LABELS:
        staging.save_choices(replace(staging.choices, sheet="", columns={}))
    else:
        staging.save_choices(replace(staging.choices, pathology_sheet="", pathology_columns={}))


def use_as_labels(upload: Upload, name: str) -> None:
    """Of a table that came among the images."""
    if not (file := next((each for each in Staging(upload).files() if each.name == name), None)):
        raise InputError("The upload has no such file.")
    replace_sheet(upload, LABELS, ContentFile(file.read()))


def reopen(upload: Upload) -> None:
    """Back to the preview. What has been imported stays."""
    if upload.is_running:
        raise InputError("This import is still running.")
    Upload.objects.filter(pk=upload.pk, job=upload.job).update(job=None)


def choose(upload: Upload, choices: Choices) -> None:
    _unstarted(upload).save_choices(choices)


def _unstarted(upload: Upload) -> Staging:
    if upload.job:
        raise InputError("This import has already started.")
    return Staging(upload)


def read_staged_sheets(
    staging: Staging, files: list[SourceFile]
) -> tuple[LabelSheet | None, Biopsies | None]:
    labels, pathology, choices = staging.sheet(LABELS), staging.sheet(PATHOLOGY), staging.choices
    sheet = read_sheets([labels] if labels else [], files, choices)
    return sheet, read_biopsies(pathology.read(), choices) if pathology else None


def _copies(sheet: SourceFile, files: list[SourceFile]) -> Iterator[str]:
    """A folder often holds the sheet that was chosen for it."""
    data = sheet.read()
    for file in tables_among(files):
        with suppress(InputError):
            if file.read() == data:
                yield file.path


@transaction.atomic
def start_import(upload: Upload) -> None:
    upload = Upload.objects.select_for_update().get(pk=upload.pk)
    if not upload.job:
        upload.job = enqueue(f"{__name__}.run_import", Queue.CPU, upload_id=str(upload.pk))
        upload.save()


def run_import(work: Work, upload_id: str) -> None:
    if not (upload := Upload.objects.filter(pk=upload_id).first()):
        raise InputError("Its files expired before a worker came.")
    staging = Staging(upload)
    try:
        files = staging.files()
        sheet, biopsies = read_staged_sheets(staging, files)
        if sheet and (labels := staging.sheet(LABELS)):
            sheet.used_files.update(_copies(labels, files))
        report = import_images(upload.dataset, files, sheet, work, upload.owner, biopsies)
    except InputError as problem:
        # It may quote a cell or a file's name, which the job's row must not keep.
        staging.save_json("report", asdict(Report(notes=[str(problem)])))
        raise InputError("The import could not start.") from None
    staging.save_json("report", asdict(report))


def read_report(upload: Upload) -> Report | None:
    stored = Staging(upload).load_json("report")
    return Report(**stored) if stored else None


def dismiss(upload: Upload) -> None:
    if upload.is_running:
        raise InputError("This import is still running.")
    discard(upload)


def discard(upload: Upload) -> None:
    Staging(upload).erase()
    upload.delete()


def dismiss_expired() -> None:
    """An import that is still waiting for a worker goes too; one that is at work finishes first."""
    expired = Upload.objects.filter(created_at__lt=timezone.now() - KEEP_FOR)
    for upload in expired.exclude(job__state=Job.State.RUNNING):
        discard(upload)
