"""The reading room's API."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.urls import reverse
from django.utils import timezone
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from readerstudy.ai.models import Prediction
from readerstudy.compiled import compiled
from readerstudy.reading import clock, enrolment, reads
from readerstudy.reading.models import Answer, DisplayCheck, Interruption
from readerstudy.reading.worklist import Worklist, exposure, turn, worklist
from readerstudy.studies.models import Assignment, Case, Membership
from readerstudy.studies.protocol import ASSISTED, UNASSISTED
from readerstudy.web.access import reader_of, signed_in
from readerstudy.web.api import presenting
from readerstudy.web.api.errors import validated

_MOST_SECONDS = 10**8


class _Reported(serializers.Serializer):
    interruptions = serializers.ListField(
        child=serializers.ChoiceField(Interruption.values),
        default=list,
        max_length=len(Interruption),
    )
    observed = serializers.DictField(child=serializers.FloatField(), default=dict)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        observed = {
            name: seconds
            for name, seconds in attrs.pop("observed").items()
            # A browser's faulty clock must not cost the answer that this travels with.
            if name in clock.OBSERVED and 0 <= seconds < _MOST_SECONDS
        }
        report = clock.Report(attrs.pop("interruptions"), observed)
        return attrs | {"report": report}


class ClockSerializer(_Reported):
    event = serializers.ChoiceField(["heartbeat", "pause", "resume"])


class CorrectionSerializer(serializers.Serializer):
    answer = serializers.DictField()
    key = serializers.CharField(max_length=64)


class AnswerSerializer(_Reported, CorrectionSerializer):
    answer = serializers.DictField(allow_null=True)
    open_next = serializers.CharField(default="", allow_blank=True)


class FlagSerializer(serializers.Serializer):
    text = serializers.CharField(max_length=500)


class DisplayCheckSerializer(serializers.Serializer):
    session = serializers.IntegerField(min_value=0, max_value=2)
    screen = serializers.RegexField(r"^\d{1,5}x\d{1,5}$")
    steps_distinct = serializers.BooleanField()
    targets_seen = serializers.IntegerField(min_value=0, max_value=DisplayCheck.TARGETS)


@api_view(["GET"])
def study_worklist(request: Request, study_id: int) -> Response:
    reader = reader_of(request, study_id)
    return Response(describe_worklist(reader, worklist(reader, timezone.now())))


@api_view(["POST"])
def display_check(request: Request, study_id: int) -> Response:
    reader = reader_of(request, study_id)
    check = enrolment.record_display_check(reader, **validated(DisplayCheckSerializer, request))
    return Response({"passed": check.passed})


@api_view(["GET"])
def assignment_level(request: Request, assignment_id: UUID, place: int, level: int) -> HttpResponse:
    assignment = _own_assignment(request, assignment_id)
    todo = turn(assignment.reader, timezone.now())
    has_feedback = assignment.is_practice and assignment.status == Assignment.Status.ANSWERED
    if exposure(assignment) not in map(exposure, todo.upcoming) and not (
        has_feedback and todo.state == "reading"
    ):
        raise Http404
    return presenting.case_level(assignment.reader.study, assignment, place, level)


@api_view(["GET"])
def similar_case(request: Request, assignment_id: UUID, index: int) -> HttpResponse:
    assignment = _own_assignment(request, assignment_id)
    todo = turn(assignment.reader, timezone.now())
    if not todo.started or todo.upcoming[0] != assignment:
        raise Http404
    return presenting.similar_case(assignment, index)


@api_view(["POST"])
def open_assignment(request: Request, assignment_id: UUID) -> Response:
    return Response(_open(_own_assignment(request, assignment_id)))


@api_view(["POST"])
def update_clock(request: Request, assignment_id: UUID) -> Response:
    assignment = _own_assignment(request, assignment_id)
    read = reads.update_clock(assignment, **validated(ClockSerializer, request))
    return Response({"paused": bool(read.paused_at)})


@api_view(["POST"])
def answer(request: Request, assignment_id: UUID) -> Response:
    """If `open_next` is the next case's address, the reply opens it, which saves a round trip."""
    assignment = _own_assignment(request, assignment_id)
    given = validated(AnswerSerializer, request)
    reads.answer(assignment, given["answer"], given["key"], given["report"])
    reader = assignment.reader
    todo = worklist(reader, timezone.now())
    reply = {
        "worklist": describe_worklist(reader, todo),
        "feedback": presenting.feedback(reader.study, assignment),
        "opened": None,
    }
    # Naming it keeps a late replay, or a change of schedule, from starting some other clock.
    if todo.upcoming and given["open_next"] == _address(todo.upcoming[0]):
        with suppress(reads.OutOfTurnError):
            reply["opened"] = _open(todo.upcoming[0])
    return Response(reply)


@api_view(["POST"])
def correction(request: Request, assignment_id: UUID) -> Response:
    assignment = _own_assignment(request, assignment_id)
    given = validated(CorrectionSerializer, request)
    reads.correct(assignment, given["answer"], given["key"])
    return Response({})


@api_view(["POST"])
def flag(request: Request, assignment_id: UUID) -> Response:
    reads.flag(_own_assignment(request, assignment_id), **validated(FlagSerializer, request))
    return Response({})


def _own_assignment(request: Request, assignment_id: UUID) -> Assignment:
    if not (found := _assignment_of(signed_in(request).pk, assignment_id)):
        raise Http404
    return found[0]


@compiled
def _assignment_of(user_id: int, assignment_id: UUID) -> QuerySet[Assignment]:
    own = Assignment.objects.filter(reader__user=user_id, pk=assignment_id)
    return own.select_related("reader__study").order_by()


@compiled
def _case(case_id: int) -> QuerySet[Case]:
    return Case.objects.filter(pk=case_id)


@compiled
def _predictions_of(case_id: int) -> QuerySet[Prediction]:
    attached = Case.predictions.through.objects.filter(case=case_id).values("prediction")
    return Prediction.objects.filter(pk__in=attached).select_related("breast")


def _address(assignment: Assignment) -> str:
    return reverse("api-open", args=[assignment.pk]).removesuffix("open/")


def describe_worklist(reader: Membership, todo: Worklist) -> dict[str, Any]:
    session = todo.upcoming[0].session if todo.upcoming else 0
    check = enrolment.current_display_check(reader, session, timezone.now())
    described = presenting.describe_worklist(reader.study, todo, _address)
    return described | {"checked_screen": check and check.screen}


def _open(assignment: Assignment) -> dict[str, Any]:
    read, study = reads.open_read(assignment), assignment.reader.study
    (assignment.case,) = _case(assignment.case_id)
    predictions = _predictions_of(assignment.case_id) if assignment.arm == ASSISTED else []
    opened = presenting.describe_case(study, assignment, predictions, _address)
    opened["paused"] = bool(read.paused_at)
    if study.protocol.shows_timer:
        until = read.paused_at or read.last_seen_at
        opened["seconds"] = clock.reading_seconds(read.opened_at, until, read.paused_seconds)
    if study.protocol.is_sequential and assignment.arm == ASSISTED:
        opened["unaided"] = (
            Answer.objects.filter(
                read__assignment__reader=assignment.reader,
                read__assignment__case=assignment.case,
                read__assignment__arm=UNASSISTED,
            )
            .latest("pk")
            .values
        )
    return opened
