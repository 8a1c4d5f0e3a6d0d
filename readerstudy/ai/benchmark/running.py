"""Predicting what a benchmark lacks, and timing its models. Runs on a worker."""

from dataclasses import asdict
from typing import Any

from inference.cost import measure_cost
from readerstudy.ai.benchmark.cases import unseen_cases
from readerstudy.ai.benchmark.scoring import score
from readerstudy.ai.catalogue import request_predictions
from readerstudy.ai.inputs import Input, load_breast
from readerstudy.ai.models import AiModel, Benchmark
from readerstudy.ai.predicting import load_model, predict_missing
from readerstudy.jobs.running import Stage, Work


def run_benchmark(work: Work, benchmark_id: int) -> None:
    benchmark = Benchmark.objects.get(pk=benchmark_id)
    models = list(benchmark.contenders.all())
    cases, seen = unseen_cases(models, list(benchmark.datasets.all()), benchmark.unit)
    inputs = [images for case in cases for images in case.inputs]
    for at, model in enumerate(models):
        if model.is_imported:
            request_predictions(model, inputs)
        else:
            share = 0.8 / len(models)
            predict_missing(model, inputs, Stage(work, at * share, (at + 1) * share))
    work.progress(0.8, "Resampling patients")
    result, scored = score(models, cases)
    sample = max((images for case in scored for images in case.inputs), key=len)
    for model, entry in zip(models, result["models"], strict=True):
        work.progress(0.9, f"Timing {model}")
        entry["cost"] = None if model.is_imported else _cost(model, sample)
    benchmark.result = result | {"seen": seen}
    with work.writing():
        benchmark.save()


def _cost(model: AiModel, images: Input) -> dict[str, Any]:
    predictor = load_model(model.members()[0])
    return asdict(measure_cost(predictor, load_breast(images, predictor.view_rows)))
