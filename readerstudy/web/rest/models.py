from typing import Any

from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from readerstudy.ai import catalogue, folders, planning, reports
from readerstudy.ai.catalogue import visible_models
from readerstudy.ai.deleting import delete_model
from readerstudy.ai.outputs import combining, staging
from readerstudy.ai.outputs.importing import import_output, read_findings, summarise
from readerstudy.ai.trying import try_breast
from readerstudy.library.datasets import visible_datasets
from readerstudy.library.pixels import STANDARD_VIEWS
from readerstudy.studies.assistance import patients_of
from readerstudy.web.access import coordinator
from readerstudy.web.downloads import model_archive
from readerstudy.web.rest import model_serializers as of
from readerstudy.web.rest.base import (
    DOCUMENT,
    FILE,
    ConfirmationSerializer,
    Resource,
    operation,
)
from readerstudy.web.rest.jobs import JobSerializer


class Models(Resource):
    serializer_class = of.AiModelSerializer
    lookup_url_kwarg = "model_id"
    filterset_fields = ["name", "family"]

    def visible(self) -> Any:
        models = visible_models(coordinator(self.request))
        return models.select_related("job").prefetch_related("datasets")

    @extend_schema(request=of.TrainingSerializer)
    def create(self, request: Request) -> Response:
        """Start training. The model’s job shows its progress."""
        actor, given = coordinator(request), self.given(of.TrainingSerializer)
        patients = patients_of(given.pop("keep_out"))
        given["datasets"] = list(dict.fromkeys(given["datasets"]))
        return self.described(
            catalogue.start_training(**given, keep_out=patients, actor=actor).pk, 201
        )

    @extend_schema(
        request={"multipart/form-data": of.OutputSerializer},
        responses={200: DOCUMENT, 201: of.AiModelSerializer},
    )
    @action(["post"], detail=False)
    def imported(self, request: Request) -> Response:
        """Make a model of another AI’s output."""
        actor, given = coordinator(request), self.given(of.OutputSerializer)
        name, dataset, file = map(given.pop, ("name", "dataset", "file"))
        skip, is_preview = map(given.pop, ("skip_unmatched", "preview"))
        rules, staged = combining.Rules(**given), staging.stage(dataset, [file], actor)
        try:
            joined = combining.join(read_findings(staging.staged_files(staged)), dataset)
            if is_preview:
                return Response(summarise(joined, combining.combine(joined, rules)))
            model = import_output(name, dataset, joined, rules, skip_unmatched=skip, actor=actor)
        finally:
            staging.discard(staged)
        return self.described(model.pk, 201)

    @extend_schema(
        request={"multipart/form-data": of.AddingSerializer}, responses={201: of.AiModelSerializer}
    )
    @action(["post"], detail=False)
    def added(self, request: Request) -> Response:
        """Add a model from another install or a package. It is ready once its job is done."""
        actor, given = coordinator(request), self.given(of.AddingSerializer)
        if "archive" in given:
            model = folders.import_archive(given["archive"], given["name"], actor)
        else:
            model = folders.add_ready_made(given["family"], given["name"], actor)
        return self.described(model.pk, 201)

    @operation("get", gives=DOCUMENT)
    def report(self, request: Request, **_: Any) -> Response:
        """Its figures by fold and by stage of training, and its loss curves."""
        model = self.get_object()
        return Response(reports.describe_model(model) | {"losses": reports.loss_curves(model)})

    @operation("get", gives=FILE)
    def export(self, request: Request, **_: Any) -> FileResponse:
        """Its folder, as a ZIP archive."""
        return model_archive(self.get_object(), self.user)

    @operation("post", ConfirmationSerializer, {204: None})
    def erase(self, request: Request, **_: Any) -> Response:
        """Delete it and its benchmarks, unless a study or a later version uses it."""
        delete_model(self.get_object(), self.given(ConfirmationSerializer)["name"], self.user)
        return Response(status=204)

    @operation("post")
    def cancel(self, request: Request, model_id: int) -> Response:
        planning.cancel_training(self.get_object(), self.user)
        return self.described(model_id)

    @operation("post")
    def resume(self, request: Request, model_id: int) -> Response:
        planning.resume_training(self.get_object(), self.user)
        return self.described(model_id)

    @operation("post", of.PredictingSerializer, DOCUMENT)
    def predict(self, request: Request, **_: Any) -> Response:
        """Queue predictions for a dataset’s breasts, but for those seen in training."""
        model, dataset = self.get_object(), self.given(of.PredictingSerializer)["dataset"]
        inputs, seen = catalogue.unseen_inputs(model, [dataset])
        job = catalogue.request_predictions(model, inputs)
        return Response({"job": job and JobSerializer(job).data, "passed_over": seen})

    @operation("post", {"multipart/form-data": of.TrialSerializer}, DOCUMENT)
    def trial(self, request: Request, **_: Any) -> Response:
        """Queue a prediction for one breast’s files. It is among `predictions` after the job."""
        model, given = self.get_object(), self.given(of.TrialSerializer)
        files = {view: given[view] for view in STANDARD_VIEWS if view in given}
        breast, job = try_breast(model, files, given["side"], self.user)
        queued = job and JobSerializer(job).data
        return Response({"exam": breast.exam_id, "side": breast.side, "job": queued})

    @operation(
        "get", gives=of.PredictionSerializer(many=True), parameters=[of.PredictionFilterSerializer]
    )
    def predictions(self, request: Request, **_: Any) -> Response:
        datasets = visible_datasets(self.user)
        made = self.get_object().predictions.filter(breast__exam__dataset__in=datasets)
        made = made.filter(**self.asked(of.PredictionFilterSerializer))
        rows = made.select_related("breast").defer("heatmaps", "similar").order_by("pk")
        return self.paged(rows, of.PredictionSerializer)
