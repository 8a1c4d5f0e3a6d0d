from django.urls import path

from readerstudy.web.views import benchmarks, outputs, predicting, training

urlpatterns = [
    path("models/", training.model_list, name="models"),
    path("models/train/", training.train, name="train"),
    path("models/add/", training.add, name="add-model"),
    path("models/try/", predicting.try_pair, name="try-model"),
    path("models/import/", outputs.upload, name="import-output"),
    path("models/import/<int:import_id>/", outputs.preview, name="preview-output"),
    path("models/<int:model_id>/", training.model, name="model"),
    path("models/<int:model_id>/extend/", training.train, name="extend-model"),
    path("models/<int:model_id>/steer/", training.steer, name="steer-training"),
    path("models/<int:model_id>/delete/", training.delete, name="delete-model"),
    path("models/<int:model_id>/losses.svg", training.losses, name="losses"),
    path("models/<int:model_id>/download/", training.download, name="download-model"),
    path("models/<int:model_id>/predictions/", predicting.predictions, name="predictions"),
    path("models/<int:model_id>/try/<int:exam_id>/<int:job_id>/", predicting.trying, name="trying"),
    path("benchmarks/", benchmarks.benchmark_list, name="benchmarks"),
    path("benchmarks/<int:benchmark_id>/", benchmarks.benchmark, name="benchmark"),
    path("benchmarks/<int:benchmark_id>/<slug:name>.svg", benchmarks.plot, name="benchmark-plot"),
]
