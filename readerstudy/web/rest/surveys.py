from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.http import StreamingHttpResponse
from django.urls import reverse
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation import tables, ueq
from evaluation.ueq.questionnaire import EXTRAS
from readerstudy.studies.surveying import managed_surveys
from readerstudy.surveys import managing
from readerstudy.surveys.findings import findings_of
from readerstudy.surveys.models import GROUPINGS, Survey
from readerstudy.web.access import coordinator, public_address
from readerstudy.web.rest.base import DOCUMENT, FILE, PAGING, Resource, Visible, operation
from readerstudy.web.survey_downloads import DOWNLOADS
from readerstudy.web.survey_results import SurveyResults, results_of


class SurveySerializer(serializers.ModelSerializer):
    questionnaire_name = serializers.ChoiceField(list(ueq.questionnaires()), default="ueq")
    extras = serializers.ListField(child=serializers.ChoiceField(list(EXTRAS)), default=list)
    introduction = serializers.CharField(max_length=2000, allow_blank=True, default="")

    class Meta:
        model = Survey
        read_only_fields = ["id", "is_closed", "is_simulated", "benchmark", "exclusion_reason"]
        fields = [
            *read_only_fields,
            *("title", "introduction", "questionnaire_name", "language", "extras", "is_anonymous"),
        ]


class RespondentsSerializer(serializers.Serializer):
    usernames = serializers.ListField(child=serializers.CharField(), default=list, max_length=1000)
    links = serializers.IntegerField(min_value=0, default=0, help_text="How many more to make.")


class ResponseFileSerializer(serializers.Serializer):
    file = serializers.FileField()
    polarity = serializers.ChoiceField(list(ueq.POLARITIES), required=False)
    first_item = serializers.CharField(required=False)
    by = serializers.CharField(required=False, help_text="The column of groups.")
    person = serializers.CharField(required=False, help_text="The column of people, for pairing.")
    sheet = serializers.CharField(required=False)
    previewed = serializers.CharField(default="", help_text="From the preview, to store them.")


class AnalysisChoiceSerializer(serializers.Serializer):
    benchmark = serializers.CharField(allow_blank=True, default="")
    exclusion_reason = serializers.CharField(
        max_length=300,
        allow_blank=True,
        default="",
        help_text="With one, suspicious responses are excluded.",
    )


class ResultChoiceSerializer(serializers.Serializer):
    by = serializers.ChoiceField(list(GROUPINGS), default="group")
    against = Visible(managed_surveys, default=None, help_text="A survey to compare this one with.")


class SurveyExportSerializer(ResultChoiceSerializer):
    kind = serializers.ChoiceField(list(DOWNLOADS), default="xlsx")


class Surveys(Resource):
    """Your own, and those of the studies that you coordinate."""

    serializer_class = SurveySerializer
    lookup_url_kwarg = "survey_id"
    filterset_fields = ["is_closed"]

    def visible(self) -> Any:
        return managed_surveys(self.user)

    def create(self, request: Request) -> Response:
        survey = managing.create_survey(coordinator(request), **self.given(SurveySerializer))
        return self.described(survey.pk, 201)

    @operation("post", RespondentsSerializer, DOCUMENT)
    @transaction.atomic
    def respondents(self, request: Request, **_: Any) -> Response:
        """Invite people, or make single-use links. The reply has all of the survey’s links."""
        survey, given = self.get_object(), self.given(RespondentsSerializer)
        if given["usernames"] and not survey.owner:
            raise serializers.ValidationError("A study’s survey goes to the study’s own people.")
        if given["usernames"]:
            managing.invite(survey, given["usernames"], self.user)
        if given["links"]:
            managing.make_links(survey, given["links"], self.user)
        tokens = survey.tickets.filter(user=None).values_list("token", flat=True)
        paths = [reverse("survey-link", args=[token]) for token in tokens]
        return Response({"links": [public_address(request, path) for path in paths]})

    @operation("post", {"multipart/form-data": ResponseFileSerializer}, DOCUMENT)
    def responses(self, request: Request, **_: Any) -> Response:
        """Preview a file of responses. Send it again with the reply’s `previewed` to store it."""
        survey, given = self.get_object(), self.given(ResponseFileSerializer)
        data, previewed = given.pop("file").read(tables.MAX_BYTES + 1), given.pop("previewed")
        file = ueq.read_responses(data, ueq.Layout(survey.questionnaire_name, **given))
        managing.check_import(survey, file)
        digest = managing.digest(file)
        if is_stored := previewed == digest:
            managing.import_responses(survey, file, self.user)
        found = {"responses": len(file.responses), "notes": file.notes, "stored": is_stored}
        mapping = list(map(asdict, file.mapping))
        return Response(found | {"mapping": mapping, "previewed": digest})

    @operation("post")
    def remove_imported(self, request: Request, survey_id: int) -> Response:
        managing.remove_imported(self.get_object(), self.user)
        return self.described(survey_id)

    @operation("post")
    def close(self, request: Request, survey_id: int) -> Response:
        managing.close_survey(self.get_object(), self.user)
        return self.described(survey_id)

    @operation("post", AnalysisChoiceSerializer)
    def analysis(self, request: Request, survey_id: int) -> Response:
        survey = self.get_object()
        managing.choose_analysis(survey, self.user, **self.given(AnalysisChoiceSerializer))
        return self.described(survey_id)

    @operation("get", gives=DOCUMENT, parameters=[ResultChoiceSerializer])
    def results(self, request: Request, **_: Any) -> Response:
        return Response(self._results().as_dict())

    @operation("get", gives=FILE, parameters=[SurveyExportSerializer])
    def export(self, request: Request, **_: Any) -> StreamingHttpResponse:
        """A workbook, a sheet for the official tool, a report, or the figures as a ZIP archive."""
        return self._results().download(self.asked(SurveyExportSerializer)["kind"])

    @operation("get", gives=DOCUMENT, parameters=PAGING)
    def audit(self, request: Request, **_: Any) -> Response:
        return self.audited(self.get_object())

    def _results(self) -> SurveyResults:
        survey, asked = self.get_object(), self.asked(ResultChoiceSerializer)
        return results_of(findings_of(survey), asked["by"], asked["against"])
