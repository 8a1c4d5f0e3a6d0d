"""Computing predictions. Runs on a worker."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path

from evaluation.errors import InputError
from inference import interface
from inference.batching import predict_each
from inference.families import find_family
from inference.networks import best_device
from readerstudy.ai.blobs import fetch_file
from readerstudy.ai.catalogue import input_key, seen_by_member
from readerstudy.ai.grids import encode_heatmap
from readerstudy.ai.inputs import Input, load_breast, patient_of
from readerstudy.ai.models import AiModel, Prediction
from readerstudy.jobs.outages import is_outage
from readerstudy.jobs.running import Work
from readerstudy.library.identity import People
from readerstudy.library.models import Image


def predict_images(work: Work, model_id: int, image_ids: list[list[int]]) -> None:
    model = AiModel.objects.get(pk=model_id)
    if not model.is_ready:
        raise InputError(f"“{model}” has not finished training.")
    images = Image.objects.select_related("breast__exam").in_bulk(
        {pk for ids in image_ids for pk in ids}
    )
    predict_missing(model, [[images[pk] for pk in ids] for ids in image_ids], work)


def predict_missing(model: AiModel, inputs: Sequence[Input], work: Work) -> None:
    """Input that the model cannot use is a recorded failure; any other error can be retried."""
    made = set(model.predictions.values_list("input_key", flat=True))
    missing = [images for images in inputs if input_key(images) not in made]
    done = errors = 0
    for member, own in assign_to_members(model, missing).items():
        work.progress(done / len(missing), "Loading the model")
        predictor = load_model(member)
        loaders = [partial(load_breast, images, predictor.view_rows) for images in own]
        for images, outcome in zip(own, predict_each(predictor, loaders), strict=True):
            if isinstance(outcome, interface.Prediction | InputError):
                row = _as_row(model, member, images, outcome)
                with work.writing():
                    Prediction.objects.bulk_create([row], ignore_conflicts=True)
            elif is_outage(outcome):
                raise outcome
            else:
                errors += 1
            done += 1
            work.progress(done / len(missing), f"Predicting, {done} of {len(missing)} breasts")
    if errors:
        raise InputError(
            f"{errors} of {len(missing)} breasts met an unexpected error, which the worker’s log "
            "describes. The others are stored."
        )


def assign_to_members(model: AiModel, inputs: Sequence[Input]) -> dict[AiModel, list[Input]]:
    """Each breast goes to the first fold that never saw its patient."""
    people, assigned = People(), defaultdict(list)
    seen = seen_by_member(model, people)
    for images in inputs:
        person = people.person(patient_of(images))
        clean = [member for member, persons in seen.items() if person not in persons]
        if not clean:
            raise InputError(f"“{model}” was trained on some of these patients.")
        assigned[clean[0]].append(images)
    return assigned


def load_model(member: AiModel) -> interface.Predictor:
    return _load(member.family, json.dumps([part.files for part in member.parts.all()]))


@lru_cache(maxsize=1)
def _load(family: str, files_by_part: str) -> interface.Predictor:
    """The last model stays loaded between jobs."""
    _load.cache_clear()  # Or two models would be in memory at once.
    with tempfile.TemporaryDirectory() as scratch:
        parts = {Path(scratch, str(at)): own for at, own in enumerate(json.loads(files_by_part))}
        for folder, files in parts.items():
            for name, digest in files.items():
                fetch_file(digest, folder / name)
        return find_family(family).load(list(parts))


def _as_row(
    model: AiModel, member: AiModel, images: Input, outcome: interface.Prediction | InputError
) -> Prediction:
    row = Prediction(
        model=model,
        fold=None if member == model else member,
        breast_id=images[0].breast_id,
        input_key=input_key(images),
        device=best_device().type,
    )
    if isinstance(outcome, InputError):
        row.failure = str(outcome)
        return row
    row.score, row.positive, row.expert = outcome.probability, outcome.positive, outcome.expert
    row.heatmaps = {view: encode_heatmap(h.values, h.box) for view, h in outcome.heatmaps.items()}
    row.marks = [asdict(mark) for mark in outcome.marks]
    if outcome.similar:
        # Only from its own datasets, which everybody who can see the model may see.
        shown = Image.objects.current().filter(dataset__in=model.datasets.all(), is_held=False)
        known = shown.filter(pixel_hash__in=[each.pixel_hash for each in outcome.similar])
        keys = dict(known.values_list("pixel_hash", "pk"))
        row.similar = [
            {"image": keys[n.pixel_hash], "malignant": n.malignant, "similarity": n.similarity}
            for n in outcome.similar
            if n.pixel_hash in keys
        ]
    return row
