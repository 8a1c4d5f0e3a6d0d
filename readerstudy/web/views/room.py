"""A reader's pages, and a coordinator's preview of them."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from readerstudy.reading import answers, clock, enrolment, reads
from readerstudy.studies.models import Role, Study
from readerstudy.studies.protocol.answers import LESION_KINDS
from readerstudy.web.access import reader_of, refusals_shown, study_as, submitted
from readerstudy.web.forms.people import EnrolmentForm

_BIRADS_MEANINGS = {
    "0": "Incomplete",
    "1": "Negative",
    "2": "Benign",
    "3": "Probably benign",
    "4A": "Low suspicion",
    "4B": "Moderate suspicion",
    "4C": "High suspicion",
    "5": "Highly suggestive",
    "6": "Known cancer",
}


def join(request: HttpRequest, study_id: int) -> HttpResponse:
    reader = reader_of(request, study_id)
    form = EnrolmentForm(submitted(request))
    if form.is_valid():
        with refusals_shown(request):
            enrolment.enrol(reader, form.experience())
    if reader.consented_at:
        return redirect("room", study_id)
    return render(request, "reading/join.html", {"study": reader.study, "form": form})


@never_cache
def room(request: HttpRequest, study_id: int) -> HttpResponse:
    reader = reader_of(request, study_id)
    if not reader.consented_at and not reader.is_withdrawn:
        return redirect("join", study_id)
    addresses = {"worklist": reverse("api-worklist", args=[study_id])}
    if reader.study.protocol.checks_display:
        addresses["display_check"] = reverse("api-display-check", args=[study_id])
    return _room(request, reader.study, addresses, reverse("home"))


@never_cache
def preview(request: HttpRequest, study_id: int) -> HttpResponse:
    study = study_as(request, study_id, Role.COORDINATOR)
    addresses = {"worklist": reverse("api-preview", args=[study_id]), "is_preview": True}
    return _room(request, study, addresses, reverse("study", args=[study_id]))


def _room(request: HttpRequest, study: Study, addresses: dict[str, Any], back: str) -> HttpResponse:
    protocol = study.protocol
    config = addresses | {
        "heartbeat_seconds": clock.HEARTBEAT_SECONDS,
        "idle_seconds": protocol.idle_seconds,
        "correction_seconds": reads.CORRECTION_WINDOW.total_seconds(),
        "plausible": answers.PLAUSIBLE_PROBABILITIES,
        "has_marks": "marks" in protocol.asks,
        "most_marks": answers.MAX_MARKS,
    }
    fields = [
        {"name": name, "field": field, "choices": _choices(field)}
        for name, field in answers.answer_fields(protocol).items()
    ]
    context = {
        "study": study,
        "protocol": protocol,
        "config": config,
        "fields": fields,
        "lesion_kinds": LESION_KINDS,
        "back": back,
    }
    return render(request, "reading/room.html", context)


def _choices(field: answers.AnswerField) -> list[tuple[str, str, str]]:
    """Each option with its key and meaning. The coordinator's own options are keyed by number."""
    options = field.question.options
    if field.topic == "birads":
        return [(each, each[-1].lower(), _BIRADS_MEANINGS[each]) for each in options]
    if field.topic.startswith("question"):
        return [(each, str(at), f"Key {at}") for at, each in enumerate(options, start=1)]
    return [(each, each[0].lower(), f"Key {each[0].upper()}") for each in options]
