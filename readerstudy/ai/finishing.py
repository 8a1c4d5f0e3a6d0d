"""Measuring a trained model on its test patients, and making it ready. Runs on a worker."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from statistics import fmean
from typing import Any

from evaluation.errors import InputError, NotEstimableError
from evaluation.metrics import Outcomes, performance
from inference import interface
from readerstudy.ai.catalogue import stored_predictions, unseen_inputs
from readerstudy.ai.folders import publish
from readerstudy.ai.inputs import Input, load_breast, patient_of
from readerstudy.ai.models import AiModel, Prediction
from readerstudy.ai.planning import mark_as_seen
from readerstudy.ai.predicting import load_model, predict_missing
from readerstudy.jobs.running import Stage, Work
from readerstudy.library.models import Image

Tested = list[tuple[Input, Prediction]]


def finish_model(work: Work, model_id: int) -> None:
    model = AiModel.objects.get(pk=model_id)
    if model.is_ready:
        return
    held_out = set(model.test_patients.values_list("pk", flat=True))
    inputs = [
        images
        for images in unseen_inputs(model, list(model.datasets.all()))[0]
        if patient_of(images) in held_out and images[0].breast.malignant is not None
    ]
    predict_missing(model, inputs, Stage(work, 0, 0.8))
    tested = [
        (images, prediction)
        for images, prediction in zip(inputs, stored_predictions(model, inputs), strict=True)
        if prediction and not prediction.failure
    ]
    members = model.members()
    for member in members:
        member.validation_aucs = {p.name: p.summary["validation_auc"] for p in member.parts.all()}
        member.test_performance = _measure(_made_by(member, tested))
    model.test_performance = _measure(tested)
    model.validation_aucs = {
        name: fmean(member.validation_aucs[name] for member in members)
        for name in members[0].validation_aucs
    }
    model.stages = _stages(members, tested, Stage(work, 0.8, 1))
    with work.writing():
        for member in members:
            trained = Image.objects.filter(breast__exam__patient__in=member.training_patients.all())
            mark_as_seen(member, list(trained.values_list("pixel_hash", flat=True)))
        for each in dict.fromkeys([*members, model]):
            publish(each)


def check_model(work: Work, model_id: int) -> None:
    """Make a model from elsewhere ready, once it has been seen to load."""
    model = AiModel.objects.get(pk=model_id)
    members = model.members()
    for member in members:
        work.progress(0, "Loading the model")
        try:
            load_model(member)
        except (ValueError, KeyError, TypeError, RuntimeError, OSError) as error:
            reason = str(error) if isinstance(error, InputError) else type(error).__name__
            raise InputError(f"The model cannot be loaded: {reason}") from error
    with work.writing():
        for each in dict.fromkeys([*members, model]):
            publish(each)


def _made_by(member: AiModel, tested: Tested) -> Tested:
    return [(images, row) for images, row in tested if row.fold_id in (None, member.pk)]


def _measure(tested: Tested) -> dict[str, float] | None:
    truth = [bool(images[0].breast.malignant) for images, _ in tested]
    scores, positive = [p.score or 0 for _, p in tested], [bool(p.positive) for _, p in tested]
    with suppress(NotEstimableError):
        return asdict(performance(truth, scores, positive))
    return None


def _stages(members: Sequence[AiModel], tested: Tested, work: Work) -> list[dict[str, Any]]:
    """The paper's Table 2: the ensemble after each dataset was added, on each test set."""
    names = [part.name for part in members[0].parts.all()]
    if len(names) < 2:
        return []
    cells, done = defaultdict(list), 0
    for member in members:
        for images, row in _made_by(member, tested):
            work.progress((done := done + 1) / len(tested), "Testing earlier stages")
            predictor, breast = load_model(member), images[0].breast
            final = interface.Prediction(row.score or 0, bool(row.positive), expert=row.expert)
            answers = predictor.predict_by_stage(load_breast(images, predictor.view_rows), final)
            for stage, answer in enumerate(answers, 1):
                cells[stage, breast.exam.dataset.name].append((bool(breast.malignant), answer))
    return [
        {"trained_on": names[:stage], "tested_on": name}
        | _stage_figures(own, name if name in names[:stage] else None)
        for stage in range(1, len(names) + 1)
        for name in names
        if (own := cells[stage, name])
    ]


def _stage_figures(
    cases: Sequence[tuple[bool, interface.Prediction]], own_expert: str | None
) -> dict[str, Any]:
    truth, answers = zip(*cases, strict=True)
    outcomes = Outcomes.of(truth, [a.probability for a in answers], [a.positive for a in answers])
    return {
        "cases": len(cases),
        "routed_home": fmean(a.expert == own_expert for a in answers) if own_expert else None,
        **{name: None if math.isnan(v) else float(v) for name, v in outcomes.measures().items()},
    }
