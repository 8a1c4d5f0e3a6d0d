from typing import Any

from rest_framework import serializers

from readerstudy.ai import planning
from readerstudy.ai.catalogue import visible_models
from readerstudy.ai.models import AiModel, Prediction
from readerstudy.ai.outputs import combining
from readerstudy.library.datasets import visible_datasets
from readerstudy.library.models import Side
from readerstudy.studies.roles import coordinated_studies
from readerstudy.web.rest.base import Visible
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
    preview = serializers.BooleanField(
        default=False, help_text="Count what would be imported and list unmatched rows, only."
    )


class PredictionSerializer(serializers.ModelSerializer):
    exam = serializers.IntegerField(source="breast.exam_id")
    side = serializers.CharField(source="breast.side")

    class Meta:
        model = Prediction
        fields = ["exam", "side", "score", "positive", "marks", "failure"]


class PredictionFilterSerializer(serializers.Serializer):
    dataset = serializers.IntegerField(source="breast__exam__dataset__pk", required=False)
    exam = serializers.IntegerField(source="breast__exam__pk", required=False)


class PredictingSerializer(serializers.Serializer):
    dataset = Visible(visible_datasets)


class AddingSerializer(serializers.Serializer):
    archive = serializers.FileField(required=False, help_text="A model folder, as a ZIP archive.")
    family = serializers.CharField(required=False, help_text="Or an installed package’s model.")
    name = serializers.CharField(max_length=planning.MAX_NAME_LENGTH, default="")

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if ("archive" in given) == ("family" in given):
            raise serializers.ValidationError("Give either an archive or a family.")
        return given


class TrialSerializer(serializers.Serializer):
    CC = serializers.FileField(required=False)
    MLO = serializers.FileField(required=False)
    side = serializers.ChoiceField(Side.values, default="", help_text="Unless the headers say.")
