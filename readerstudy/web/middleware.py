"""Keeping a session alive only while somebody is there."""

import json
from contextlib import suppress
from typing import Any

from django.contrib.sessions.backends.base import UpdateError
from django.http import HttpRequest
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin

_RENEWAL_SECONDS = 60


class ActivityMiddleware(MiddlewareMixin):
    """A session lapses `SESSION_COOKIE_AGE` after it was last saved. Activity saves it."""

    def process_view(self, request: HttpRequest, *view: Any) -> None:
        user, session, now = request.user, request.session, timezone.now().timestamp()
        if not (user.is_authenticated and user.last_login):
            return
        # In either direction, since the clock may have been set back.
        is_due = abs(now - session.get("active_at", user.last_login.timestamp())) > _RENEWAL_SECONDS
        if is_due and _shows_activity(request):
            session["active_at"] = now
            # Saved by Django, after the view, a failure would turn a stored answer into a 400.
            with suppress(UpdateError):
                session.save()
            session.modified = False


def _shows_activity(request: HttpRequest) -> bool:
    if request.method == "GET":
        # Pages ask for their jobs' progress unattended.
        return "HX-Request" not in request.headers
    if getattr(request.resolver_match, "url_name", "") != "api-clock":
        return True
    try:
        return json.loads(request.body).get("has_input", True) is True
    except (ValueError, AttributeError, RecursionError):
        return False
