from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.http import Http404, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.errors import InputError
from readerstudy.audit.models import record
from readerstudy.reading import monitoring
from readerstudy.reading.locking import lock_data
from readerstudy.results.analysis import compute_results, records, results_of
from readerstudy.results.record import stored_record
from readerstudy.results.rehearsal import rehearse
from readerstudy.studies import design_check, drafting, roles
from readerstudy.studies.case_list import draw_case_list
from readerstudy.studies.forecast import forecast
from readerstudy.studies.launching import launch
from readerstudy.studies.models import Role, Study
from readerstudy.studies.protocol.files import as_toml, preset_settings, read_settings
from readerstudy.web.access import coordinator, may_see_results, study_as
from readerstudy.web.downloads import download
from readerstudy.web.forms.deviations import FORMS
from readerstudy.web.rest import study_serializers as of
from readerstudy.web.rest.base import DOCUMENT, FILE, PAGING, Resource, operation
from readerstudy.web.views.results import DOWNLOADS


class Studies(Resource):
    """Those that you coordinate, or whose results you may see."""

    serializer_class = of.StudySerializer
    lookup_url_kwarg = "study_id"
    filterset_fields = ["name", "state"]

    def visible(self) -> Any:
        own = self.user.memberships.filter(role__in=roles.SEE_TRUTH)
        return Study.objects.filter(pk__in=own.values("study"))

    def coordinated(self) -> Study:
        return study_as(self.request, self.kwargs["study_id"], Role.COORDINATOR)

    def unblinded(self) -> Study:
        if not may_see_results(self.request, study := self.get_object()):
            raise InputError(f"“{study}” has no results until its data are locked.")
        return study

    @extend_schema(request=of.NewStudySerializer)
    def create(self, request: Request) -> Response:
        actor, given = coordinator(request), self.given(of.NewStudySerializer)
        start = preset_settings(given["preset"]) if "preset" in given else {}
        if "protocol_file" in given:
            start |= read_settings(given["protocol_file"].encode())
        study = drafting.create_study(given["name"], actor, **start | given["protocol"])
        return self.described(study.pk, 201)

    @operation("get", gives=of.DesignSerializer)
    def design(self, request: Request, **_: Any) -> Response:
        """The protocol and the model."""
        study = self.coordinated()
        return Response({"protocol": study.protocol_json, "model": study.model_id})

    @extend_schema(request=of.DesignSerializer, responses=of.DesignSerializer)
    @design.mapping.patch
    @transaction.atomic
    def change_design(self, request: Request, **_: Any) -> Response:
        """Change a draft. A change to a case setting discards the case list."""
        study, given = self.coordinated(), self.given(of.DesignSerializer)
        drafting.change_protocol(study, self.user, **given["protocol"])
        if "rename_datasets" in given:
            drafting.rename_datasets(study, given["rename_datasets"], self.user)
        if "model" in given:
            drafting.choose_model(study, given["model"], self.user)
        return self.design(request)

    @operation("get", gives=FILE)
    def protocol_file(self, request: Request, **_: Any) -> StreamingHttpResponse:
        study = self.coordinated()
        return download([as_toml(study.protocol).encode()], study.name, "toml")

    @operation("post", gives=DOCUMENT)
    def draw(self, request: Request, **_: Any) -> Response:
        """Draw the case list and queue its predictions. The reply counts what was left out."""
        draw_case_list(study := self.coordinated(), self.user)
        return Response({"screening": dict(study.screening), "job": study.prediction_job_id})

    @operation("get", gives=of.CaseSerializer(many=True))
    def cases(self, request: Request, **_: Any) -> Response:
        return self.paged(self.coordinated().cases.all(), of.CaseSerializer)

    @operation("get", gives=of.MemberSerializer(many=True))
    def members(self, request: Request, **_: Any) -> Response:
        return self.paged(
            self.coordinated().memberships.select_related("user"), of.MemberSerializer
        )

    @extend_schema(request=of.NewMemberSerializer, responses={201: of.MemberSerializer})
    @members.mapping.post
    def add_member(self, request: Request, **_: Any) -> Response:
        study = self.coordinated()
        member = roles.add_member(study, **self.given(of.NewMemberSerializer), actor=self.user)
        return Response(of.MemberSerializer(member).data, 201)

    @operation("post", of.MemberKeySerializer, {204: None})
    def remove_member(self, request: Request, **_: Any) -> Response:
        members = self.coordinated().memberships
        member = get_object_or_404(members, pk=self.given(of.MemberKeySerializer)["member"])
        roles.remove_member(member, self.user)
        return Response(status=204)

    @operation("get", gives=DOCUMENT)
    def check(self, request: Request, **_: Any) -> Response:
        """What blocks a launch, what a reviewer may question, and power, hours and finish."""
        study = self.coordinated()
        is_draft = study.state == Study.State.DRAFT
        expected = forecast(study) if is_draft else None
        found = {
            "blockers": design_check.blockers(study) if is_draft else [],
            "cautions": design_check.cautions(study),
            "forecast": expected and asdict(expected),
        }
        return Response(found)

    @operation("get", gives=DOCUMENT)
    def rehearsal(self, request: Request, **_: Any) -> Response:
        """A draft’s results with simulated readers. Nothing is stored."""
        return Response(results_of(rehearse(self.coordinated())).as_dict())

    @operation("post")
    def launch(self, request: Request, study_id: int) -> Response:
        launch(self.coordinated(), self.user)
        return self.described(study_id)

    @operation("get", gives=of.ProgressSerializer(many=True))
    def progress(self, request: Request, **_: Any) -> Response:
        return self.paged(monitoring.reader_progress(self.coordinated()), of.ProgressSerializer)

    @operation("get", gives=of.LoggedReadSerializer(many=True), parameters=[of.MemberKeySerializer])
    def reading_log(self, request: Request, **_: Any) -> Response:
        """One reader’s reads so far, without their answers."""
        readers = roles.readers(self.coordinated())
        reader = get_object_or_404(readers, pk=self.asked(of.MemberKeySerializer)["member"])
        return self.paged(monitoring.reading_log(reader), of.LoggedReadSerializer)

    @operation("get", gives=of.FlagSerializer(many=True))
    def flags(self, request: Request, **_: Any) -> Response:
        return self.paged(monitoring.flags(self.coordinated()), of.FlagSerializer)

    @operation("get", gives=of.DeviationSerializer(many=True))
    def deviations(self, request: Request, **_: Any) -> Response:
        return self.paged(self.coordinated().deviations.all(), of.DeviationSerializer)

    @extend_schema(request=of.NewDeviationSerializer, responses={201: of.DeviationSerializer})
    @deviations.mapping.post
    def deviate(self, request: Request, **_: Any) -> Response:
        study, given = self.coordinated(), self.given(of.NewDeviationSerializer)
        form = FORMS[given["kind"]](given, study, {})
        if not form.is_valid():
            raise serializers.ValidationError(dict(form.errors))
        form.apply(self.user)
        return Response(of.DeviationSerializer(study.deviations.last()).data, 201)

    @operation("get", gives=DOCUMENT, parameters=PAGING)
    def audit(self, request: Request, **_: Any) -> Response:
        return self.audited(self.coordinated())

    @operation("post")
    def lock(self, request: Request, study_id: int) -> Response:
        """End reading for good. Unread cases count as missing."""
        lock_data(self.coordinated(), self.user)
        return self.described(study_id)

    @operation("get", gives=DOCUMENT)
    def results(self, request: Request, **_: Any) -> Response:
        """As in the export’s results.json."""
        return Response(compute_results(self.unblinded()).as_dict())

    @operation("get", gives=DOCUMENT, parameters=[of.ReadFilterSerializer, *PAGING])
    def reads(self, request: Request, **_: Any) -> Response:
        """The rows of the export’s reads.csv."""
        reads = stored_record(study := self.unblinded()).compared
        record(self.user, "exported", study, kind="reads")
        for column, value in self.asked(of.ReadFilterSerializer).items():
            reads = reads[reads[column] == value]
        rows = self.paginate_queryset(range(len(reads)))
        return self.get_paginated_response(records(reads.iloc[list(rows or ())]))

    @operation(
        "get",
        gives=FILE,
        parameters=[OpenApiParameter("kind", enum=list(DOWNLOADS), default="zip")],
    )
    def export(self, request: Request, **_: Any) -> StreamingHttpResponse:
        """The whole download, or the report or workbook alone."""
        study, kind = self.unblinded(), request.query_params.get("kind", "zip")
        if kind not in DOWNLOADS:
            raise Http404
        record(self.user, "exported", study, kind=kind)
        return download([DOWNLOADS[kind](compute_results(study))], study.name, kind)
