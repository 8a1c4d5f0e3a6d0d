"""The reading room's API. Every byte that a reader gets about a case leaves through here."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.birads import FORCED_CHOICES
from readerstudy.library.models import Image
from readerstudy.reading import reads
from readerstudy.reading.models import Interruption
from readerstudy.reading.worklist import Worklist, worklist
from readerstudy.studies.models import Assignment
from readerstudy.studies.protocol import ASSISTED
from readerstudy.web.access import reader_of, signed_in
from readerstudy.web.api.images import describe_image, in_hanging_order, level_response


class _Reported(serializers.Serializer):
    interruptions = serializers.ListField(
        child=serializers.ChoiceField(Interruption.values),
        default=list,
        max_length=len(Interruption),
    )


class ClockSerializer(_Reported):
    event = serializers.ChoiceField(["heartbeat", "pause", "resume"])


class AnswerSerializer(_Reported):
    birads = serializers.ChoiceField(FORCED_CHOICES)
    key = serializers.CharField(max_length=64)
    open_next = serializers.BooleanField(default=False)


@api_view(["GET"])
def study_worklist(request: Request, study_id: int) -> Response:
    return Response(_describe_worklist(worklist(reader_of(request, study_id), timezone.now())))


@api_view(["GET"])
def assignment_level(request: Request, assignment_id: UUID, index: int, level: int) -> HttpResponse:
    assignment = _own_assignment(request, assignment_id)
    images = _images(assignment)
    if assignment not in worklist(assignment.reader, timezone.now()).upcoming or index >= len(
        images
    ):
        raise Http404
    return level_response(images[index], level)


@api_view(["POST"])
def open_assignment(request: Request, assignment_id: UUID) -> Response:
    return Response(_open(_own_assignment(request, assignment_id)))


@api_view(["POST"])
def update_clock(request: Request, assignment_id: UUID) -> Response:
    assignment = _own_assignment(request, assignment_id)
    read = reads.update_clock(assignment, **_validated(ClockSerializer(data=request.data)))
    return Response({"paused": bool(read.paused_at)})


@api_view(["POST"])
def answer(request: Request, assignment_id: UUID) -> Response:
    """With `open_next`, the reply also opens the next case, which saves a round trip."""
    assignment = _own_assignment(request, assignment_id)
    given = _validated(AnswerSerializer(data=request.data))
    open_next = given.pop("open_next")
    reads.answer(assignment, **given)
    remaining = worklist(assignment.reader, timezone.now())
    reply = {"worklist": _describe_worklist(remaining), "opened": None}
    # A late replay must not start the clock on some later case.
    if open_next and remaining.upcoming and remaining.done == assignment.position:
        with suppress(reads.OutOfTurnError):
            reply["opened"] = _open(remaining.upcoming[0])
    return Response(reply)


def _own_assignment(request: Request, assignment_id: UUID) -> Assignment:
    own = Assignment.objects.filter(reader__user=signed_in(request))
    return get_object_or_404(own.select_related("reader__study", "case"), pk=assignment_id)


def _validated(serializer: serializers.Serializer) -> dict[str, Any]:
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


def _images(assignment: Assignment) -> list[Image]:
    return in_hanging_order(assignment.case.images.select_related("breast"))


def _describe_worklist(remaining: Worklist) -> dict[str, Any]:
    """The arm stays out, so that nothing differs until an assisted case is open."""
    upcoming = [
        {
            "url": reverse("api-open", args=[each.pk]).removesuffix("open/"),
            "position": each.position,
            "session": each.session,
            "images": [
                describe_image(image, "api-assignment-level", each.pk, index)
                for index, image in enumerate(_images(each))
            ],
        }
        for each in remaining.upcoming
    ]
    return vars(remaining) | {"upcoming": upcoming}


def _open(assignment: Assignment) -> dict[str, Any]:
    read = reads.open_read(assignment)
    ai = None
    if assignment.arm == ASSISTED:
        ai = [
            {
                "side": each.breast.side,
                "failed": bool(each.failure),
                "probability": each.score,
                "positive": each.positive,
                "heatmaps": each.heatmaps,
            }
            for each in assignment.case.predictions.select_related("breast").order_by(
                "-breast__side"
            )
        ]
    return {"paused": bool(read.paused_at), "ai": ai}
