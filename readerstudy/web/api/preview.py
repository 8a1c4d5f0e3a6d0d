"""The reading room's API as a coordinator tries it out. It stores nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from readerstudy.reading import reads
from readerstudy.reading.worklist import Worklist
from readerstudy.studies.assistance import assistance_of
from readerstudy.studies.models import Assignment, Membership, Role, Study
from readerstudy.studies.planning import planned_assignments
from readerstudy.studies.protocol import ASSISTED
from readerstudy.web.access import study_as
from readerstudy.web.api import presenting
from readerstudy.web.api.errors import validated
from readerstudy.web.api.reading import AnswerSerializer


@dataclass(frozen=True)
class Preview:
    study: Study
    schedule: Sequence[Assignment]

    @classmethod
    def of(cls, request: HttpRequest, study_id: int) -> Self:
        study = study_as(request, study_id, Role.COORDINATOR)
        return cls(study, planned_assignments(study, [Membership(study=study)])[0])

    def at(self, position: int) -> Assignment:
        if not 1 <= position <= len(self.schedule):
            raise Http404
        return self.schedule[position - 1]

    def address(self, assignment: Assignment) -> str:
        path = reverse("api-preview-step", args=[self.study.pk, assignment.position, "open"])
        return path.removesuffix("open/")

    def worklist(self, answered: int = 0) -> dict[str, Any]:
        def count(assignments: Sequence[Assignment], practice: bool) -> int:
            return sum(
                each.is_practice == practice
                and (each.arm == ASSISTED or not self.study.protocol.is_sequential)
                for each in assignments
            )

        done, upcoming = self.schedule[:answered], list(self.schedule[answered : answered + 2])
        todo = Worklist(
            "reading" if upcoming else "finished",
            done=count(done, practice=False),
            total=count(self.schedule, practice=False),
            practice_done=count(done, practice=True),
            practice_total=count(self.schedule, practice=True),
            upcoming=upcoming,
        )
        return presenting.describe_worklist(self.study, todo, self.address)

    def open(self, assignment: Assignment) -> dict[str, Any]:
        for case, predictions in assistance_of(self.study):
            if case == assignment.case:
                assignment.case = case
                return presenting.describe_case(self.study, assignment, predictions, self.address)
        raise Http404


@api_view(["POST"])
def step(request: Request, study_id: int, position: int, action: str) -> Response:
    preview = Preview.of(request, study_id)
    assignment = preview.at(position)
    if action == "open":
        return Response(preview.open(assignment))
    if action != "answer":
        return Response({})
    given = validated(AnswerSerializer, request)
    if given["answer"] is not None:
        reads.checked(assignment, given["answer"])
    opened = preview.open(preview.at(position + 1)) if given["open_next"] else None
    if opened and preview.study.protocol.is_sequential and assignment.arm != ASSISTED:
        opened["unaided"] = given["answer"]
    feedback = presenting.feedback(preview.study, assignment)
    return Response(
        {"worklist": preview.worklist(position), "feedback": feedback, "opened": opened}
    )


@api_view(["GET"])
def worklist(request: Request, study_id: int) -> Response:
    return Response(Preview.of(request, study_id).worklist())


@api_view(["GET"])
def level(request: Request, study_id: int, position: int, place: int, level: int) -> HttpResponse:
    preview = Preview.of(request, study_id)
    return presenting.case_level(preview.study, preview.at(position), place, level)


@api_view(["GET"])
def similar_case(request: Request, study_id: int, position: int, index: int) -> HttpResponse:
    preview = Preview.of(request, study_id)
    assignment = preview.at(position)
    preview.open(assignment)
    return presenting.similar_case(assignment, index)
