"""Reading the audit trail."""

import json
from collections.abc import Iterator

from django.db import models
from django.db.models import Q, QuerySet

from readerstudy.audit.models import Event, subject_name

COLUMNS = ("when", "who", "action", "subject", "old", "new", "why", "details")


def events_of(subject: models.Model | None) -> QuerySet[Event]:
    """Newest first; without a subject, everything."""
    events = Event.objects.select_related("actor").order_by("-pk")
    return events.filter(subject=subject_name(subject)) if subject else events


def containing(events: QuerySet[Event], words: str) -> QuerySet[Event]:
    for word in words.split():
        # SQLite keeps JSON with everything outside ASCII escaped.
        escaped = json.dumps(word)[1:-1]
        events = events.filter(
            Q(action__icontains=word)
            | Q(subject__icontains=word)
            | Q(actor__username__icontains=word)
            | Q(actor__name__icontains=word)
            | Q(details__icontains=word)
            | Q(details__icontains=escaped)
        )
    return events


def as_row(event: Event) -> dict[str, str]:
    details = dict(event.details)
    old, new, why = (_in_words(details.pop(name, None)) for name in ("old", "new", "reason"))
    who = event.actor.username if event.actor else "(server command)"
    values = (event.at.isoformat(), who, event.action, event.subject, old, new, why)
    return dict(zip(COLUMNS, (*values, _in_words(details)), strict=True))


def as_rows(events: QuerySet[Event]) -> Iterator[list[str]]:
    yield list(COLUMNS)
    yield from (list(as_row(event).values()) for event in events.iterator())


def _in_words(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_in_words(each)}" for name, each in value.items())
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
