from typing import Any

from django.db.models import Q
from rest_framework import serializers

from readerstudy.ai.benchmark.cases import visible_benchmarks
from readerstudy.ai.catalogue import PREDICTING, visible_models
from readerstudy.jobs.models import Job
from readerstudy.studies.models import Role
from readerstudy.web.access import coordinator
from readerstudy.web.rest.base import Resource


class JobSerializer(serializers.ModelSerializer):
    class Meta:
        model = Job
        fields = ["id", "queue", "state", "progress", "message", "created_at"]


class Jobs(Resource):
    """Those of your imports, models, benchmarks and studies."""

    serializer_class = JobSerializer
    lookup_url_kwarg = "job_id"
    filterset_fields = ["state", "queue"]

    def visible(self) -> Any:
        user = coordinator(self.request)
        models = visible_models(user)
        studies = user.memberships.filter(role=Role.COORDINATOR)
        own = (
            Q(pk__in=user.uploads.values("job"))
            | Q(pk__in=models.values("job"))
            | Q(pk__in=visible_benchmarks(user).values("job"))
            | Q(pk__in=studies.values("study__prediction_job"))
            | Q(
                handler=PREDICTING,
                arguments__model_id__in=[0, *models.values_list("pk", flat=True)],
            )
        )
        return Job.objects.filter(own).defer("arguments").order_by("-pk")
