"""Training one part of a model on library datasets. Runs on a worker."""

import hashlib
import os
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from django.db.models import prefetch_related_objects

from inference.families import find_family
from inference.interface import Example, Lesion
from inference.run import Curve, Run
from readerstudy.ai import blobs
from readerstudy.ai.inputs import Input, inputs_of, labelled_breasts, load_breast, patient_of
from readerstudy.ai.models import AiModel, Part
from readerstudy.jobs.running import Claim
from readerstudy.library.identity import People
from readerstudy.library.models import Dataset


def train_part(claim: Claim, model_id: int, part_id: int, dataset_ids: list[int]) -> None:
    model, part = AiModel.objects.get(pk=model_id), Part.objects.get(pk=part_id)
    if not part.files:
        family = find_family(model.family)
        settings = family.settings(part.config)
        breasts = labelled_breasts(Dataset.objects.filter(pk__in=dataset_ids))
        inputs = inputs_of(breasts.filter(exam__patient__in=model.training_patients.all()))
        examples = as_examples(inputs, settings.view_rows)
        with tempfile.TemporaryDirectory() as scratch:
            run = _run(claim, part, examples, model.seed)
            part.summary = asdict(family.train(examples, settings, run, Path(scratch)))
            for path in sorted(Path(scratch).iterdir()):
                with path.open("rb") as content:
                    part.files[path.name] = blobs.store_file(content)
        with claim.writing():
            part.save()
    blobs.erase(f"checkpoints/{part.pk}")


def as_examples(inputs: Sequence[Input], rows: int) -> list[Example]:
    prefetch_related_objects([image for images in inputs for image in images], "lesions")
    people = People()
    return [
        Example(
            load=partial(load_breast, images, rows),
            malignant=bool(breast.malignant),
            patient=str(people.person(patient_of(images))),
            dataset=breast.exam.dataset.name,
            key=repr(([image.folder for image in images], rows, breast.exam.age, breast.density)),
            name=f"the {str(breast).lower()} of exam {breast.exam.pseudonym[:10]}",
            images={image.view: image.pixel_hash for image in images},
            lesions=[
                Lesion(image.view, tuple(each.box), each.contour, each.kind, each.malignant)
                for image in images
                for each in sorted(image.lesions.all(), key=lambda lesion: lesion.pk)
            ],
        )
        for images in inputs
        for breast in [images[0].breast]
    ]


def _run(claim: Claim, part: Part, examples: Sequence[Example], seed: int) -> Run:
    def plot(network: str, curve: Curve) -> None:
        part.curves[network] = curve
        with claim.writing():
            part.save(update_fields=["curves"])

    def note(text: str) -> None:
        if text not in part.notes:
            part.notes.append(text)
            with claim.writing():
                part.save(update_fields=["notes"])

    # A label corrected during a pause makes the checkpoints void, and training starts again.
    data = repr([(each.key, each.patient, each.malignant, each.lesions) for each in examples])
    checkpoints = f"checkpoints/{part.pk}/{hashlib.sha256(data.encode()).hexdigest()}"
    weights = os.environ.get("READERSTUDY_WEIGHTS")
    return Run(
        seed=seed,
        progress=claim.progress,
        plot=plot,
        note=note,
        cache=blobs.JobStore(blobs.CACHE, claim),
        checkpoints=blobs.JobStore(checkpoints, claim),
        weights_folder=Path(weights).expanduser() if weights else None,
    )
