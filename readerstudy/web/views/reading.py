from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from evaluation.birads import FORCED_CHOICES
from readerstudy.reading.clock import HEARTBEAT_SECONDS, IDLE_SECONDS
from readerstudy.web.access import reader_of

_MEANINGS = (
    "Negative",
    "Benign",
    "Probably benign",
    "Low suspicion",
    "Moderate suspicion",
    "High suspicion",
    "Highly suggestive",
)


def room(request: HttpRequest, study_id: int) -> HttpResponse:
    context = {
        "study": reader_of(request, study_id).study,
        "choices": zip(FORCED_CHOICES, _MEANINGS, strict=True),
        "heartbeat_seconds": HEARTBEAT_SECONDS,
        "idle_seconds": IDLE_SECONDS,
    }
    return render(request, "reading/room.html", context)
