from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from readerstudy.ai.benchmark.cases import start_benchmark, visible_benchmarks
from readerstudy.ai.catalogue import visible_models
from readerstudy.ai.models import Benchmark
from readerstudy.library.datasets import visible_datasets
from readerstudy.web.access import coordinator
from readerstudy.web.rest.base import Resource, Visible
from readerstudy.web.rest.jobs import JobSerializer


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
