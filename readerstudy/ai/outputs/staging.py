"""Uploaded AI output between its preview and its import. It names patients, so it is erased."""

import json
from collections.abc import Sequence
from functools import partial

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import storages
from django.utils import timezone

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.ai.models import OutputImport
from readerstudy.ai.outputs.importing import read_findings
from readerstudy.imaging.files import check_file_size
from readerstudy.library.models import Dataset
from readerstudy.library.sources import SourceFile, unpacked
from readerstudy.library.uploads import KEEP_FOR


def stage(dataset: Dataset, uploads: Sequence[File], owner: User) -> OutputImport:
    """Files that cannot be read are refused at once."""
    discard_expired()
    check_file_size(max(upload.size for upload in uploads))
    staged = OutputImport.objects.create(dataset=dataset, owner=owner)
    names = json.dumps([upload.name for upload in uploads]).encode()
    storages["staging"].save(_path(staged, "names"), ContentFile(names))
    for number, upload in enumerate(uploads):
        storages["staging"].save(_path(staged, number), upload)
    try:
        read_findings(staged_files(staged))
    except InputError:
        discard(staged)
        raise
    return staged


def staged_files(staged: OutputImport) -> list[SourceFile]:
    paths = {_path(staged, number): name for number, name in enumerate(_names(staged))}
    return unpacked(
        (SourceFile(name, partial(_read, path)), partial(storages["staging"].open, path))
        for path, name in paths.items()
    )


def discard(staged: OutputImport) -> None:
    for name in (*range(len(_names(staged))), "names"):
        storages["staging"].delete(_path(staged, name))
    staged.delete()


def discard_expired() -> None:
    for staged in OutputImport.objects.filter(created_at__lt=timezone.now() - KEEP_FOR):
        discard(staged)


def _names(staged: OutputImport) -> list[str]:
    path = _path(staged, "names")
    return json.loads(_read(path)) if storages["staging"].exists(path) else []


def _path(staged: OutputImport, name: object) -> str:
    return f"ai-output/{staged.pk}-{name}"


def _read(path: str) -> bytes:
    with storages["staging"].open(path) as file:
        return file.read()
