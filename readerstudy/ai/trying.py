"""One uploaded breast, from its files to a queued prediction."""

import csv
import io
import uuid
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from django.core.files import File
from django.db import transaction

from evaluation import birads
from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.ai.catalogue import count_seen, request_predictions
from readerstudy.ai.models import AiModel
from readerstudy.imaging.files import check_file_size, read_image
from readerstudy.imaging.scan import Scan
from readerstudy.jobs.models import Job
from readerstudy.library.datasets import MAX_NAME_LENGTH, find_or_create_dataset
from readerstudy.library.identity import People
from readerstudy.library.importing import import_images
from readerstudy.library.labels import read_label_sheet
from readerstudy.library.models import Breast, Dataset, Image
from readerstudy.library.pixels import standard_views
from readerstudy.library.sources import SourceFile


class _Quietly:
    def progress(self, done: float, doing: str) -> None:
        pass

    def writing(self) -> AbstractContextManager[Any]:
        return transaction.atomic()


def try_breast(
    model: AiModel, uploads: Mapping[str, File], side: str, actor: User
) -> tuple[Breast, Job | None]:
    """`uploads` are by view. They are kept, without identifiers, in the actor's own dataset."""
    if model.is_imported or not model.is_ready:
        raise InputError(f"“{model}” cannot be run on new images.")
    if not uploads:
        raise InputError("Choose at least one file.")
    check_file_size(max(upload.size for upload in uploads.values()))
    files = {view: upload.read() for view, upload in uploads.items()}
    scans = {view: _read_view(view, data) for view, data in files.items()}
    hashes = {scan.pixel_hash for scan in scans.values()}
    sides = {side, *(scan.header.side for scan in scans.values())} - {""}
    if len(hashes) < len(scans):
        raise InputError("The two files hold the same image.")
    if len(sides) != 1:
        raise InputError("The sides disagree." if sides else "Say which side they are of.")

    patient = _one_patient(scans.values())

    dataset = find_or_create_dataset(f"Tried by {actor.username}"[:MAX_NAME_LENGTH], "", actor)
    own = dataset.images.filter(pixel_hash__in=hashes)
    if not own.exists():
        _import(dataset, files, patient, sides.pop(), actor)
    images = list(standard_views(own.select_related("breast__exam")).values())
    if len(images) < len(files) or len({image.breast for image in images}) > 1:
        raise InputError(
            f"They cannot be used as a pair: one was tried before with another partner, or the "
            f"library holds it back. See the dataset “{dataset}”."
        )
    if count_seen(model, [images[0].breast.exam.patient_id]):
        raise InputError(f"“{model}” was trained on this patient, so its answer would flatter it.")
    return images[0].breast, request_predictions(model, [images])


def _read_view(view: str, data: bytes) -> Scan:
    try:
        scan = read_image(data)
    except InputError as reason:
        raise InputError(f"The {view} file: {reason}") from None
    if scan.header.view not in ("", view):
        raise InputError(f"The {view} file says that it is {scan.header.view}.")
    return scan


def _one_patient(scans: Collection[Scan]) -> str:
    """Storing two people's images as a pair would make one person of them."""
    named = {scan.header.identifiers.patient for scan in scans} - {""}
    known = Image.objects.filter(pixel_hash__in=[scan.pixel_hash for scan in scans])
    persons = People().persons(known.values_list("breast__exam__patient", flat=True))
    if len(named) > 1 or len(persons) > 1:
        raise InputError("The two files are of different patients.")
    return max(named, default=uuid.uuid4().hex)


def _import(
    dataset: Dataset, files: Mapping[str, bytes], patient: str, side: str, actor: User
) -> None:
    text, exam = io.StringIO(), uuid.uuid4().hex
    rows = [[view, patient, exam, side, view] for view in files]
    csv.writer(text).writerows([["file", "patient", "exam", "side", "view"], *rows])
    sheet = read_label_sheet(text.getvalue().encode(), birads.DEFAULT_CUT)
    sources = [SourceFile(view, partial(bytes, data)) for view, data in files.items()]
    for each in import_images(dataset, sources, sheet, _Quietly(), actor).rejected:
        raise InputError("The {file} file: {reason}".format(**each))
