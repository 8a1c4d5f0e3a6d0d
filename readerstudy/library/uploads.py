"""Imports through the browser. Files and their names stay in staging, and are then erased."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta
from functools import partial

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import storages
from django.db import transaction
from django.utils import timezone

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.imaging.files import check_file_size
from readerstudy.jobs.models import Queue
from readerstudy.jobs.queueing import enqueue
from readerstudy.jobs.running import Work
from readerstudy.library.datasets import find_or_create_dataset
from readerstudy.library.importing import Report, import_images
from readerstudy.library.labels import read_label_sheet
from readerstudy.library.models import Upload
from readerstudy.library.sources import SourceFile

KEEP_FOR = timedelta(days=7)


@transaction.atomic
def begin_upload(name: str, site: str, labels: File | None, birads_cut: str, actor: User) -> Upload:
    """Check the label sheet now, so that a mistake in it costs no upload of images."""
    dataset = find_or_create_dataset(name, site, actor)
    if labels:
        check_file_size(labels.size)
        read_label_sheet(labels.read(), birads_cut)
    upload = Upload.objects.create(dataset=dataset, owner=actor)
    if labels:
        storages["staging"].save(f"{upload.pk}/labels", labels)
    return upload


def add_file(upload: Upload, name: str, content: File) -> None:
    """Sending a name again replaces the file, so the browser can retry."""
    if upload.job:
        raise InputError("This import has already started.")
    check_file_size(content.size)
    key = hashlib.sha256(name.encode()).hexdigest()
    storages["staging"].save(f"{upload.pk}/files/{key}", content)
    storages["staging"].save(f"{upload.pk}/names/{key}", ContentFile(name.encode()))


@transaction.atomic
def start_import(upload: Upload) -> None:
    upload = Upload.objects.select_for_update().get(pk=upload.pk)
    if not upload.job:
        upload.job = enqueue(f"{__name__}.run_import", Queue.CPU, upload_id=str(upload.pk))
        upload.save()


def run_import(work: Work, upload_id: str) -> None:
    upload, staging = Upload.objects.get(pk=upload_id), storages["staging"]
    files = [
        SourceFile(
            _read(f"{upload_id}/names/{key}").decode(), partial(_read, f"{upload_id}/files/{key}")
        )
        for key in _listing(f"{upload_id}/names")[1]
    ]
    labels = f"{upload_id}/labels"
    sheet = read_label_sheet(_read(labels)) if staging.exists(labels) else None
    report = import_images(upload.dataset, files, sheet, work, upload.owner)
    staging.save(f"{upload_id}/report", ContentFile(json.dumps(asdict(report)).encode()))


def read_report(upload: Upload) -> Report:
    return Report(**json.loads(_read(f"{upload.pk}/report")))


def dismiss(upload: Upload) -> None:
    if upload.job and upload.job.is_active:
        raise InputError("This import is still running.")
    _erase(str(upload.pk))
    upload.delete()


def dismiss_expired() -> None:
    for upload in Upload.objects.filter(created_at__lt=timezone.now() - KEEP_FOR):
        with suppress(InputError):
            dismiss(upload)


def _read(path: str) -> bytes:
    with storages["staging"].open(path) as file:
        return file.read()


def _listing(folder: str) -> tuple[list[str], list[str]]:
    try:
        return storages["staging"].listdir(folder)
    except FileNotFoundError:
        return [], []


def _erase(folder: str) -> None:
    folders, files = _listing(folder)
    for name in folders:
        _erase(f"{folder}/{name}")
    for name in files:
        storages["staging"].delete(f"{folder}/{name}")
    storages["staging"].delete(folder)
