from typing import Any

import django_filters
from django.db import transaction
from django.db.models import Prefetch
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation import birads
from readerstudy.imaging.scan import VIEWS
from readerstudy.library import corrections, deleting, overview
from readerstudy.library.datasets import set_birads_rule, visible_datasets
from readerstudy.library.models import Breast, Dataset, Exam, Image, Side, Tag, TruthSource
from readerstudy.web.access import coordinator
from readerstudy.web.rest.base import (
    DOCUMENT,
    ConfirmationSerializer,
    Reasoned,
    Resource,
    operation,
)


class BiradsChoicesField(serializers.DictField):
    child = serializers.BooleanField()

    def __init__(self) -> None:
        super().__init__(required=False, help_text="Whether “0” and a plain “4” are malignant.")

    def to_internal_value(self, data: Any) -> dict[str, bool]:
        decided = super().to_internal_value(data)
        if set(decided) - set(birads.UNDECIDED):
            raise serializers.ValidationError("Only “0” and “4” can be decided.")
        return decided


class DatasetSerializer(serializers.ModelSerializer):
    class Meta:
        model = Dataset
        fields = ["id", "name", "site", "birads_cut", "birads_choices"]


class DatasetChangeSerializer(serializers.Serializer):
    site = serializers.CharField(max_length=100, allow_blank=True, required=False)
    birads_cut = serializers.ChoiceField(birads.CUTS, required=False)
    birads_choices = BiradsChoicesField()


class SearchSerializer(serializers.Serializer):
    text = serializers.CharField(max_length=500)


class Datasets(Resource):
    serializer_class = DatasetSerializer
    lookup_url_kwarg = "dataset_id"
    filterset_fields = ["name", "site"]

    def visible(self) -> Any:
        return visible_datasets(self.user)

    @operation("get", gives=DOCUMENT)
    def totals(self, request: Request, **_: Any) -> Response:
        """Counts of patients, exams, images and breasts by truth."""
        return Response(overview.totals(self.get_object()))

    @operation("post", SearchSerializer, DOCUMENT)
    def search(self, request: Request, **_: Any) -> Response:
        """Exams by pseudonym, or by an original identifier, which a POST keeps out of logs."""
        dataset, text = self.get_object(), self.given(SearchSerializer)["text"]
        return Response({"exams": overview.search(dataset, text)})

    @extend_schema(request=DatasetChangeSerializer)
    @transaction.atomic
    def partial_update(self, request: Request, **_: Any) -> Response:
        """Change the site, or the rule that turns BI-RADS into truth."""
        actor, dataset = coordinator(request), self.get_object()
        given = self.given(DatasetChangeSerializer)
        if "site" in given:
            corrections.change_site(dataset, given["site"], actor)
        if given.keys() & {"birads_cut", "birads_choices"}:
            cut = given.get("birads_cut", dataset.birads_cut or birads.DEFAULT_CUT)
            choices = given.get("birads_choices", dataset.birads_choices)
            set_birads_rule(dataset, cut, choices, actor)
        return self.described(dataset.pk)

    @operation("post", ConfirmationSerializer, {204: None})
    def erase(self, request: Request, **_: Any) -> Response:
        """Delete it with all its images, unless a study or a model uses it."""
        actor, dataset = coordinator(request), self.get_object()
        deleting.delete_dataset(dataset, self.given(ConfirmationSerializer)["name"], actor)
        return Response(status=204)


class ImageSerializer(serializers.ModelSerializer):
    class Meta:
        model = Image
        fields = ["id", "view", "rows", "columns", "spacing_mm", "manufacturer", "tags", "is_held"]


class BreastSerializer(serializers.ModelSerializer):
    images = ImageSerializer(many=True)

    class Meta:
        model = Breast
        fields = ["side", "malignant", "truth_source", "birads", "density", "attributes", "images"]


class ExamSerializer(serializers.ModelSerializer):
    patient = serializers.CharField(source="patient.pseudonym")
    breasts = BreastSerializer(many=True)

    class Meta:
        model = Exam
        fields = ["id", "dataset", "patient", "age", "attributes", "breasts"]


class ExamFilter(django_filters.FilterSet):
    dataset = django_filters.NumberFilter()
    malignant = django_filters.BooleanFilter("breasts__malignant", distinct=True)
    birads = django_filters.CharFilter("breasts__birads", distinct=True)
    density = django_filters.CharFilter("breasts__density", distinct=True)


class TruthCorrectionSerializer(Reasoned):
    side = serializers.ChoiceField(Side.values)
    malignant = serializers.BooleanField(allow_null=True)
    truth_source = serializers.ChoiceField(TruthSource.values, allow_blank=True)
    birads = serializers.ChoiceField(["0", *birads.SCORES], allow_blank=True, required=False)
    density = serializers.ChoiceField(list("ABCD"), allow_blank=True, required=False)


class Exams(Resource):
    serializer_class = ExamSerializer
    lookup_url_kwarg = "exam_id"
    filterset_class = ExamFilter

    def visible(self) -> Any:
        images = Prefetch("breasts__images", Image.objects.current().defer("greyscale"))
        exams = Exam.objects.filter(dataset__in=visible_datasets(self.user)).order_by("pk")
        return exams.select_related("patient").prefetch_related(images)

    @operation("post", TruthCorrectionSerializer)
    def truth(self, request: Request, **_: Any) -> Response:
        """Correct one breast. Launched studies keep the truth that they had."""
        actor, exam = coordinator(request), self.get_object()
        given = self.given(TruthCorrectionSerializer)
        if (breast := exam.breasts.filter(side=given.pop("side")).first()) is None:
            raise serializers.ValidationError({"side": "The exam has no such breast."})
        kept = {"birads": breast.birads, "density": breast.density}
        corrections.correct_breast(breast, **kept | given, actor=actor)
        return self.described(exam.pk)

    @operation("post", Reasoned, {204: None})
    def erase(self, request: Request, **_: Any) -> Response:
        """Delete it, unless a study or a model uses it."""
        actor, exam = coordinator(request), self.get_object()
        deleting.delete_exam(exam, self.given(Reasoned)["reason"], actor)
        return Response(status=204)


class HangingSerializer(Reasoned):
    side = serializers.ChoiceField(Side.values)
    view = serializers.ChoiceField(VIEWS)


class ReviewSerializer(Reasoned):
    tags = serializers.ListField(child=serializers.ChoiceField(Tag.values))
    is_held = serializers.BooleanField()


class BlankingSerializer(Reasoned):
    box = serializers.ListField(
        child=serializers.FloatField(),
        min_length=4,
        max_length=4,
        help_text="Left, top, right and bottom, as fractions of the hung image.",
    )


class Images(Resource):
    serializer_class = ImageSerializer
    lookup_url_kwarg = "image_id"
    filterset_fields = ["view", "is_held"]

    def visible(self) -> Any:
        return Image.objects.current().filter(dataset__in=visible_datasets(self.user))

    @operation("post", HangingSerializer)
    def hanging(self, request: Request, **_: Any) -> Response:
        """Correct the side or view. The reply is the image’s new version."""
        actor, image = coordinator(request), self.get_object()
        return self.described(
            corrections.correct_image(image, **self.given(HangingSerializer), actor=actor).pk
        )

    @operation("post", ReviewSerializer)
    def review(self, request: Request, **_: Any) -> Response:
        """Tag it, hold it back or release it."""
        actor, image = coordinator(request), self.get_object()
        corrections.review_image(image, **self.given(ReviewSerializer), actor=actor)
        return self.described(image.pk)

    @operation("post", BlankingSerializer)
    def blank(self, request: Request, **_: Any) -> Response:
        """Blacken a region, such as burned-in text. The reply is the image’s new version."""
        actor, image = coordinator(request), self.get_object()
        return self.described(
            corrections.blank_region(image, **self.given(BlankingSerializer), actor=actor).pk
        )
