from django.db import models

from readerstudy.studies.models import Assignment


class Interruption(models.TextChoices):
    """Why a read's time cannot be trusted."""

    HIDDEN = "hidden", "tab hidden"
    IDLE = "idle", "no input for a long time"
    CONNECTION = "connection", "connection lost"
    PAUSED = "paused", "read on while paused"
    CLOCK = "clock", "server clock stepped back"


class Read(models.Model):
    """One timed attempt at an assignment. Every time in it is the server's."""

    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="reads")
    attempt = models.PositiveSmallIntegerField(default=1)
    opened_at = models.DateTimeField()
    last_seen_at = models.DateTimeField()
    paused_at = models.DateTimeField(null=True)
    paused_seconds = models.FloatField(default=0)
    answered_at = models.DateTimeField(null=True)
    interruptions = models.JSONField(default=list)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["assignment", "attempt"], name="attempt_once")
        ]

    def __str__(self) -> str:
        return f"Read {self.pk}"


class ClockEvent(models.Model):
    """Each pause, resume and interruption, behind the totals in the read."""

    read = models.ForeignKey(Read, models.PROTECT, related_name="events")
    kind = models.CharField(max_length=12)
    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.kind


class Answer(models.Model):
    """Never updated or deleted: a correction is the next revision."""

    read = models.ForeignKey(Read, models.PROTECT, related_name="answers")
    revision = models.PositiveSmallIntegerField(default=1)
    key = models.CharField(max_length=64)
    """Chosen by the sender, so that a replay can be told from a second answer."""
    birads = models.CharField(max_length=2)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["read", "revision"], name="revision_once")]

    def __str__(self) -> str:
        return f"BI-RADS {self.birads}"
