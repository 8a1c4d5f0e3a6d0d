"""Computing predictions. Runs on a worker."""

import base64
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from evaluation.errors import InputError
from inference import interface
from readerstudy.ai.catalogue import count_seen, input_key
from readerstudy.ai.folders import load_model
from readerstudy.ai.models import AiModel, Prediction
from readerstudy.jobs.running import Work
from readerstudy.library.models import Image
from readerstudy.library.pixels import render


def predict_images(work: Work, model_id: int, image_ids: list[list[int]]) -> None:
    model = AiModel.objects.get(pk=model_id)
    if not model.folder:
        raise InputError(f"“{model}” has not finished training.")
    images = Image.objects.select_related("breast__exam").in_bulk(
        pk for ids in image_ids for pk in ids
    )
    inputs = [[images[pk] for pk in ids] for ids in image_ids]
    if count_seen(model, (image.breast.exam.patient_id for image in images.values())):
        raise InputError(f"“{model}” was trained on some of these patients.")

    made = set(model.predictions.values_list("input_key", flat=True))
    for at, views in enumerate(inputs):
        work.progress(at / len(inputs), "Predicting")
        if input_key(views) not in made:
            prediction = predict(model, load_model(model.folder), views)
            with work.writing():
                Prediction.objects.bulk_create([prediction], ignore_conflicts=True)


def load_breast(images: Sequence[Image], rows: int) -> interface.Breast:
    return interface.Breast(
        images[0].breast.side, {image.view: render(image, rows) for image in images}
    )


def predict(model: AiModel, predictor: interface.Predictor, images: Sequence[Image]) -> Prediction:
    """An unsaved prediction. Input that the model cannot use gives a recorded failure."""
    prediction = Prediction(
        model=model,
        breast=images[0].breast,
        input_key=input_key(images),
        device=predictor.device_name,
    )
    try:
        output = predictor.predict(load_breast(images, predictor.view_rows))
        if not math.isfinite(output.probability):
            raise InputError("The model gave no number.")
    except InputError as failure:
        prediction.failure = str(failure)
    else:
        prediction.score, prediction.positive = output.probability, output.positive
        prediction.heatmaps = {view: _as_json(each) for view, each in output.heatmaps.items()}
    return prediction


def _as_json(heatmap: interface.Heatmap) -> dict[str, Any]:
    rows, columns = heatmap.values.shape
    values = base64.b64encode(np.rint(255 * heatmap.values).astype(np.uint8).tobytes()).decode()
    return {"rows": rows, "columns": columns, "values": values, "box": heatmap.box}
