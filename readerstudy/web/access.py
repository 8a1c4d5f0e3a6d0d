"""Authorising by lookup: whatever a person may not see does not exist for them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.library.datasets import visible_datasets
from readerstudy.library.models import Exam
from readerstudy.results.record import has_results
from readerstudy.studies.models import Membership, Role, Study


def signed_in(request: HttpRequest) -> User:
    """The middleware has already turned anonymous visitors away."""
    return cast(User, request.user)


def coordinator(request: HttpRequest) -> User:
    if not signed_in(request).is_coordinator:
        raise Http404
    return signed_in(request)


def administrator(request: HttpRequest) -> User:
    if not signed_in(request).is_superuser:
        raise Http404
    return signed_in(request)


def study_as(request: HttpRequest, study_id: int, *roles: str) -> Study:
    own = signed_in(request).memberships.filter(role__in=roles)
    return get_object_or_404(Study.objects.filter(pk__in=own.values("study")), pk=study_id)


def coordinates(request: HttpRequest, study: Study) -> bool:
    return signed_in(request).memberships.filter(study=study, role=Role.COORDINATOR).exists()


def may_see_results(request: HttpRequest, study: Study) -> bool:
    """Early unblinding opens them to coordinators alone."""
    return study.state == Study.State.LOCKED or (has_results(study) and coordinates(request, study))


def reader_of(request: HttpRequest, study_id: int) -> Membership:
    launched = signed_in(request).memberships.exclude(study__state=Study.State.DRAFT)
    return get_object_or_404(launched.select_related("study"), study=study_id, role=Role.READER)


def visible_exam(request: HttpRequest, exam_id: int) -> Exam:
    visible = Exam.objects.filter(dataset__in=visible_datasets(signed_in(request)))
    return get_object_or_404(visible, pk=exam_id)


def public_address(request: HttpRequest, path: str) -> str:
    """As somebody on another machine would open it."""
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def submitted(request: HttpRequest) -> Any:
    """A form's data; None when the page is only being looked at."""
    return request.POST if request.method == "POST" else None


@contextmanager
def refusals_shown(request: HttpRequest) -> Iterator[None]:
    """Turn a rule's refusal into a message on the next page."""
    try:
        yield
    except InputError as refusal:
        messages.error(request, str(refusal))
