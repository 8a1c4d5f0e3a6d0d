"""The health endpoint, the administrator's status page, and the reply to a failure."""

import sys
from dataclasses import asdict

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache

from readerstudy.jobs.models import Job, Worker
from readerstudy.jobs.outages import DISK_FULL, is_disk_full, is_outage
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


def server_error(request: HttpRequest) -> HttpResponse:
    """Touches neither the session nor the user, since the database may be what failed."""
    error, code = sys.exception() or Exception(), 503
    if is_disk_full(error):
        message = DISK_FULL
    elif is_outage(error):
        message = "The server cannot reach its data just now. Try again shortly."
    else:
        message, code = "The server could not do that. Its log has the details.", 500
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": message}, status=code)
    return HttpResponse(render_to_string("500.html", {"message": message}), status=code)
