"""The health endpoint, and the administrator's status page."""

from dataclasses import asdict

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from readerstudy.jobs.models import Job, Worker
from readerstudy.operations.health import check_health
from readerstudy.web.access import administrator

_MOST_JOBS = 20


@login_not_required
@never_cache
def health(request: HttpRequest) -> HttpResponse:
    """For monitors, so it names no machine, person or study."""
    found = check_health()
    code = 503 if found.status == "down" else 200
    return JsonResponse({"status": found.status, **asdict(found)}, status=code)


def status(request: HttpRequest) -> HttpResponse:
    administrator(request)
    unfinished = Job.objects.exclude(state__in=[Job.State.DONE, Job.State.CANCELLED])
    context = {
        "health": check_health(),
        "database": connection.display_name,
        "broker": "Redis" if settings.CELERY_BROKER_URL.startswith("redis") else "SQLite",
        "bucket": settings.STORAGES["default"]["OPTIONS"].get("bucket_name"),
        "workers": Worker.objects.alive().order_by("queue", "name"),
        "jobs": unfinished.order_by("-pk")[:_MOST_JOBS],
        "started_at": settings.STARTED_AT,
    }
    return render(request, "operations/status.html", context)
