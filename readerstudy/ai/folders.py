"""A model as a folder of safetensors and JSON, which can be moved between installs."""

import json
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Annotated, Any
from zipfile import BadZipFile, ZipFile
from zipfile import Path as ZipPath

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.template.loader import render_to_string
from pydantic import BaseModel, Field, NonNegativeInt

from evaluation.errors import InputError
from evaluation.metrics import Performance
from inference.families import families, find_family
from inference.run import Summary
from readerstudy.accounts.models import User
from readerstudy.ai import blobs
from readerstudy.ai.models import AiModel, Part
from readerstudy.ai.planning import MAX_FOLDS, create_fold, create_model, mark_as_seen
from readerstudy.audit.models import record
from readerstudy.jobs.models import Queue
from readerstudy.jobs.queueing import enqueue

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 50 * 10**9
_MANIFEST, _CARD = "model.json", "README.md"

Folder = Path | ZipPath
_Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
_FileName = Annotated[str, Field(pattern=r"^\w[\w.-]{0,99}$")]


class _PartEntry(BaseModel):
    name: str
    config: dict[str, Any]
    summary: Summary
    curves: dict[str, dict[str, list[float]]]
    notes: list[str]
    files: dict[_FileName, _Digest]


class _Manifest(BaseModel):
    format: int
    name: str
    family: str
    config: dict[str, Any]
    seed: NonNegativeInt
    is_verified: bool
    validation_aucs: dict[str, float]
    test_performance: Performance | None
    stages: list[dict[str, Any]]
    folds: int = Field(ge=0, le=MAX_FOLDS)
    parts: list[_PartEntry]
    training_pixel_hashes: list[_Digest]
    """Pseudonyms mean nothing on another install; these still find the training patients."""


_ROW_FIELDS = {
    "family", "config", "seed", "is_verified", "validation_aucs", "test_performance", "stages",
}  # fmt: skip


def publish(model: AiModel) -> None:
    """Store the manifest and the model card, and save the model as ready."""
    model.folder = f"models/{uuid.uuid4().hex}"
    for name, text in _documents(model).items():
        default_storage.save(f"{model.folder}/{name}", ContentFile(text.encode()))
    model.save()


def _documents(model: AiModel) -> dict[str, str]:
    manifest = _Manifest(
        format=FORMAT_VERSION,
        name=model.name,
        folds=model.folds.count(),
        parts=[_PartEntry.model_validate(p, from_attributes=True) for p in model.parts.all()],
        training_pixel_hashes=sorted(model.seen_images.values_list("pixel_hash", flat=True)),
        **{field: getattr(model, field) for field in _ROW_FIELDS},
    )
    card = render_to_string("models/card.md", {"model": model, "manifest": manifest})
    return {_MANIFEST: manifest.model_dump_json(indent=2), _CARD: card}


def export_folder(model: AiModel, folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"“{folder}” is not empty.")
    for name, content in _files(model):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with content, (folder / name).open("wb") as copy:
            shutil.copyfileobj(content, copy)


def export_archive(model: AiModel, file: IO[bytes]) -> None:
    with ZipFile(file, "w") as archive:
        for name, content in _files(model):
            with content, archive.open(name, "w", force_zip64=True) as copy:
                shutil.copyfileobj(content, copy)


def _files(model: AiModel, prefix: str = "") -> Iterator[tuple[str, IO[bytes]]]:
    if model.is_imported or not model.is_ready:
        raise InputError(f"“{model}” has no trained network to export.")
    for name, text in _documents(model).items():
        yield prefix + name, ContentFile(text.encode())
    for number, part in enumerate(model.parts.all(), 1):
        for name, digest in part.files.items():
            yield f"{prefix}part-{number}/{name}", blobs.open_file(digest)
    for number, fold in enumerate(model.folds.order_by("pk"), 1):
        yield from _files(fold, f"{prefix}fold-{number}/")


def import_archive(file: IO[bytes], name: str, actor: User | None) -> AiModel:
    try:
        with ZipFile(file) as archive:
            if sum(each.file_size for each in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"The model is above {MAX_UNPACKED_BYTES // 10**9} GB unpacked.")
            manifests = [each for each in archive.namelist() if Path(each).name == _MANIFEST]
            top = min(manifests, key=len, default="").removesuffix(_MANIFEST)
            return import_folder(ZipPath(archive, top), name, actor)
    except BadZipFile:
        raise InputError("The file is not a whole ZIP archive of a model folder.") from None


def import_folder(folder: Folder, name: str, actor: User | None) -> AiModel:
    """Under the folder's own name if none is given. It is ready once a worker has loaded it."""
    manifest = _read_manifest(folder)
    places = [folder / f"fold-{number}" for number in range(1, manifest.folds + 1)]
    folds = [_read_manifest(place) for place in places]
    # Before the transaction, which on SQLite would keep readers' answers waiting.
    for place, own in zip([folder, *places], [manifest, *folds], strict=True):
        _store_parts(place, own)
    with transaction.atomic():
        model = create_model(name or manifest.name, **manifest.model_dump(include=_ROW_FIELDS))
        _adopt(model, manifest)
        for number, own in enumerate(folds, 1):
            _adopt(create_fold(model, number, **own.model_dump(include=_ROW_FIELDS)), own)
        return _check(model, actor)


def ready_made_choices() -> dict[str, str]:
    return {name: family.label for name, family in families().items() if not family.trainer}


@transaction.atomic
def add_ready_made(family: str, name: str, actor: User | None) -> AiModel:
    """A model that an installed package brings already trained, on patients unknown to us."""
    if find_family(family).trainer:
        raise InputError(f"“{family}” is not ready-made: train it.")
    name = name or find_family(family).label
    return _check(create_model(name, family=family, config={}, is_verified=False), actor)


def _read_manifest(folder: Folder) -> _Manifest:
    if not (folder / _MANIFEST).exists():
        raise InputError(f"This is not a whole model folder: a {_MANIFEST} is missing.")
    try:
        document = json.loads((folder / _MANIFEST).read_bytes())
        if document["format"] <= FORMAT_VERSION:
            return _Manifest.model_validate(document)
    except (ValueError, KeyError, TypeError):
        raise InputError(f"The folder’s {_MANIFEST} is damaged, or is not ours.") from None
    raise InputError("This model was saved by a newer version of readerstudy.")


def _store_parts(folder: Folder, manifest: _Manifest) -> None:
    find_family(manifest.family)
    for number, part in enumerate(manifest.parts, 1):
        for name, digest in part.files.items():
            path = folder / f"part-{number}" / name
            if not path.exists():
                raise InputError(f"The model folder lacks part-{number}/{name}.")
            with path.open("rb") as content:
                if blobs.store_file(content) != digest:
                    raise InputError(f"part-{number}/{name} has changed since it was exported.")


def _adopt(model: AiModel, manifest: _Manifest) -> None:
    mark_as_seen(model, manifest.training_pixel_hashes)
    model.parts.set(Part.objects.bulk_create(Part(**each.model_dump()) for each in manifest.parts))


def _check(model: AiModel, actor: User | None) -> AiModel:
    model.job = enqueue("readerstudy.ai.finishing.check_model", Queue.GPU, model_id=model.pk)
    model.save()
    record(actor, "added a model", model, family=model.family)
    return model
