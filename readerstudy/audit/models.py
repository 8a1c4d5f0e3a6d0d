from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone


class Event(models.Model):
    at = models.DateTimeField(default=timezone.now)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    """None for a command run on the server."""
    action = models.CharField(max_length=60)
    subject = models.CharField(max_length=80, db_index=True)
    details = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"{self.action} {self.subject}"

    @property
    def subject_in_words(self) -> str:
        return self.subject.partition(".")[2].replace(":", " ")


def record(actor: Any, action: str, subject: models.Model, **details: Any) -> None:
    """Call inside the transaction that makes the change, so that neither exists alone."""
    Event.objects.create(actor=actor, action=action, subject=subject_name(subject), details=details)


def subject_name(subject: models.Model) -> str:
    return f"{subject._meta.label_lower}:{subject.pk}"
