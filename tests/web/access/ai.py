from readerstudy.ai.catalogue import request_predictions
from readerstudy.ai.models import Benchmark, OutputImport
from tests.web.access import COORDINATORS

ALLOWED = {
    "models train add-model try-model import-output benchmarks": COORDINATORS,
    "preview-output": {"coordinator"},
    "model extend-model steer-training losses download-model predictions trying "
    "delete-model benchmark benchmark-plot": {"coordinator", "administrator"},
}


def arguments(study, people):
    model = study.model
    benchmark = Benchmark.objects.create(unit="breast")
    benchmark.contenders.add(model)
    return {
        "model_id": model.pk,
        "exam_id": model.predictions.first().breast.exam_id,
        "job_id": request_predictions(model, []).pk,
        "benchmark_id": benchmark.pk,
        "name": "roc",
        "import_id": OutputImport.objects.create(
            owner=people["coordinator"], dataset=model.datasets.get()
        ).pk,
    }
