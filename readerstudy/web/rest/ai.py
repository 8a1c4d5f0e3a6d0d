from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from readerstudy.ai import catalogue, planning
from readerstudy.ai.benchmark.cases import start_benchmark, visible_benchmarks
from readerstudy.ai.catalogue import visible_models
from readerstudy.ai.models import AiModel, Benchmark, Prediction
from readerstudy.ai.outputs import combining, staging
from readerstudy.ai.outputs.importing import import_output, read_findings
from readerstudy.library.datasets import visible_datasets
from readerstudy.studies.models import Case
from readerstudy.studies.roles import coordinated_studies
from readerstudy.web.access import coordinator
from readerstudy.web.rest.base import DOCUMENT, Resource, Visible, operation
from readerstudy.web.rest.jobs import JobSerializer


class AiModelSerializer(serializers.ModelSerializer):
    job = JobSerializer(allow_null=True)
    is_ready = serializers.BooleanField()

    class Meta:
        model = AiModel
        fields = [
            *("id", "name", "family", "is_ready", "is_verified", "job", "datasets", "config"),
            *("scale", "validation_aucs", "test_performance"),
        ]


class TrainingSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=planning.MAX_NAME_LENGTH)
    datasets = serializers.ListField(child=Visible(visible_datasets), min_length=1)
    preset = serializers.CharField(default="cpu")
    keep_out = serializers.ListField(
        child=Visible(coordinated_studies),
        default=list,
        help_text="Studies, whose patients stay out.",
    )
    test_percent = serializers.IntegerField(default=20)
    folds = serializers.IntegerField(min_value=0, max_value=planning.MAX_FOLDS, default=0)
    base = Visible(visible_models, default=None, help_text="A model to add the datasets to.")
    changes = serializers.DictField(child=serializers.CharField(), default=dict)
    seed = serializers.IntegerField(default=1)


class OutputSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=planning.MAX_NAME_LENGTH)
    dataset = Visible(visible_datasets)
    file = serializers.FileField(help_text="A sheet, JSON, a CAD report, or a ZIP archive of them.")
    lowest = serializers.FloatField()
    highest = serializers.FloatField()
    threshold = serializers.FloatField()
    absent = serializers.ChoiceField(list(combining.ABSENT), help_text="What no row means.")
    per_breast = serializers.ChoiceField(list(combining.PER_BREAST), required=False)
    per_exam = serializers.ChoiceField(list(combining.PER_EXAM), required=False)
    lowest_mark = serializers.FloatField(required=False)
    are_probabilities = serializers.BooleanField(default=False)
    skip_unmatched = serializers.BooleanField(default=False)


class PredictionSerializer(serializers.ModelSerializer):
    exam = serializers.IntegerField(source="breast.exam_id")
    side = serializers.CharField(source="breast.side")

    class Meta:
        model = Prediction
        fields = ["exam", "side", "score", "positive", "marks", "failure"]


class PredictingSerializer(serializers.Serializer):
    dataset = Visible(visible_datasets)


class Models(Resource):
    serializer_class = AiModelSerializer
    lookup_url_kwarg = "model_id"
    filterset_fields = ["name", "family"]

    def visible(self) -> Any:
        models = visible_models(coordinator(self.request))
        return models.select_related("job").prefetch_related("datasets")

    @extend_schema(request=TrainingSerializer)
    def create(self, request: Request) -> Response:
        """Start training. The model’s job shows its progress."""
        actor, given = coordinator(request), self.given(TrainingSerializer)
        kept_out = Case.objects.filter(study__in=given.pop("keep_out"))
        patients = list(kept_out.values_list("patient", flat=True))
        given["datasets"] = list(dict.fromkeys(given["datasets"]))
        return self.described(
            catalogue.start_training(**given, keep_out=patients, actor=actor).pk, 201
        )

    @extend_schema(request={"multipart/form-data": OutputSerializer})
    @action(["post"], detail=False)
    def imported(self, request: Request) -> Response:
        """Make a model of another AI’s output."""
        actor, given = coordinator(request), self.given(OutputSerializer)
        name, dataset, file, skip = map(given.pop, ("name", "dataset", "file", "skip_unmatched"))
        rules, staged = combining.Rules(**given), staging.stage(dataset, [file], actor)
        try:
            joined = combining.join(read_findings(staging.staged_files(staged)), dataset)
            model = import_output(name, dataset, joined, rules, skip_unmatched=skip, actor=actor)
        finally:
            staging.discard(staged)
        return self.described(model.pk, 201)

    @operation("post")
    def cancel(self, request: Request, model_id: int) -> Response:
        planning.cancel_training(self.get_object(), self.user)
        return self.described(model_id)

    @operation("post")
    def resume(self, request: Request, model_id: int) -> Response:
        planning.resume_training(self.get_object(), self.user)
        return self.described(model_id)

    @operation("post", PredictingSerializer, DOCUMENT)
    def predict(self, request: Request, **_: Any) -> Response:
        """Queue predictions for a dataset’s breasts, but for those seen in training."""
        model, dataset = self.get_object(), self.given(PredictingSerializer)["dataset"]
        inputs, seen = catalogue.unseen_inputs(model, [dataset])
        job = catalogue.request_predictions(model, inputs)
        return Response({"job": job and JobSerializer(job).data, "passed_over": seen})

    @operation("get", gives=PredictionSerializer(many=True))
    def predictions(self, request: Request, **_: Any) -> Response:
        datasets = visible_datasets(self.user)
        made = self.get_object().predictions.filter(breast__exam__dataset__in=datasets)
        rows = made.select_related("breast").defer("heatmaps", "similar").order_by("pk")
        return self.paged(rows, PredictionSerializer)


class BenchmarkSerializer(serializers.ModelSerializer):
    job = JobSerializer(allow_null=True)

    class Meta:
        model = Benchmark
        fields = ["id", "contenders", "datasets", "unit", "job", "result"]


class NewBenchmarkSerializer(serializers.Serializer):
    models = serializers.ListField(child=Visible(visible_models))
    datasets = serializers.ListField(child=Visible(visible_datasets), default=list)
    unit = serializers.ChoiceField(Benchmark.Unit.values, default="breast")


class Benchmarks(Resource):
    serializer_class = BenchmarkSerializer
    lookup_url_kwarg = "benchmark_id"

    def visible(self) -> Any:
        own = visible_benchmarks(coordinator(self.request)).select_related("job")
        return own.prefetch_related("contenders", "datasets").order_by("-pk")

    @extend_schema(request=NewBenchmarkSerializer)
    def create(self, request: Request) -> Response:
        actor = coordinator(request)
        return self.described(
            start_benchmark(**self.given(NewBenchmarkSerializer), actor=actor).pk, 201
        )
