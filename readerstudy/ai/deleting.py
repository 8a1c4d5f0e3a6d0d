"""Deleting a model that nothing depends on, with the files that only it used."""

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import ProtectedError

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.ai import blobs
from readerstudy.ai.catalogue import prediction_jobs
from readerstudy.ai.models import AiModel, Part
from readerstudy.audit.models import record
from readerstudy.jobs.models import Job


def delete_model(model: AiModel, typed_name: str, actor: User | None) -> None:
    """Its benchmarks go with it."""
    if typed_name != model.name:
        raise InputError("Type the model’s name to delete it.")
    is_busy = model.benchmarks.filter(job__in=Job.objects.active()).exists()
    if is_busy or (model.job and model.job.is_active) or prediction_jobs(model).active().exists():
        raise InputError(f"“{model}” is at work. Cancel its training, or wait.")
    rows = dict.fromkeys([*model.members(), model])
    folders = [each.folder for each in rows if each.folder]
    try:
        with transaction.atomic():
            record(actor, "deleted a model", model, name=model.name)
            model.benchmarks.all().delete()
            model.predictions.all().delete()
            for each in rows:
                AiModel.objects.filter(pk=each.pk).delete()
    except ProtectedError:
        raise InputError(f"A study or a later version uses “{model}”.") from None
    for folder in folders:
        for name in default_storage.listdir(folder)[1]:
            default_storage.delete(f"{folder}/{name}")
    _erase_unused_files()


def _erase_unused_files() -> None:
    for part in Part.objects.exclude(pk__in=AiModel.parts.through.objects.values("part")):
        blobs.erase(f"checkpoints/{part.pk}")
        part.delete()
    # The cache holds patients' pixels, which must not outlast the last model that could use them.
    blobs.erase(blobs.CACHE)
    # A training under way may have stored weights that its row does not name yet.
    if not Part.objects.filter(job__in=Job.objects.active()).exists():
        used = [part.files.values() for part in Part.objects.only("files")]
        blobs.erase(blobs.WEIGHTS, keep={digest for own in used for digest in own})
