from django.db import models
from django.utils import timezone

from readerstudy.accounts.models import User
from readerstudy.studies.models import Assignment, Membership, Study


class Interruption(models.TextChoices):
    """Why a read's time cannot be trusted."""

    HIDDEN = "hidden", "tab hidden"
    IDLE = "idle", "no input for a long time"
    CONNECTION = "connection", "connection lost"
    RESTART = "restart", "server restarted"
    PAUSED = "paused", "read on while paused"
    CLOCK = "clock", "server clock stepped back"


class DisplayCheck(models.Model):
    """What a reader could see on their screen at the start of a sitting."""

    reader = models.ForeignKey(Membership, models.PROTECT, related_name="display_checks")
    session = models.PositiveSmallIntegerField()
    at = models.DateTimeField()
    screen = models.CharField(max_length=20)
    """Width × height in device pixels."""
    steps_distinct = models.BooleanField()
    targets_seen = models.PositiveSmallIntegerField()

    TARGETS = 3

    def __str__(self) -> str:
        return f"Display check {self.pk}"

    @property
    def passed(self) -> bool:
        return self.steps_distinct and self.targets_seen == self.TARGETS


class Read(models.Model):
    """One timed attempt at an assignment. Its times are the server's, except for `observed`."""

    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="reads")
    attempt = models.PositiveSmallIntegerField(default=1)
    opened_at = models.DateTimeField()
    last_seen_at = models.DateTimeField()
    paused_at = models.DateTimeField(null=True)
    paused_seconds = models.FloatField(default=0)
    silent_seconds = models.FloatField(default=0)
    """How long the server went without hearing from the browser, in gaps past the limit."""
    answered_at = models.DateTimeField(null=True)
    interruptions = models.JSONField(default=list)
    observed = models.JSONField(default=dict)
    """Seconds that only the browser can know. They are reported, and never enter reading time."""
    display_check = models.ForeignKey(DisplayCheck, models.PROTECT, null=True, related_name="+")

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
    at = models.DateTimeField()
    values = models.JSONField()
    """By the names in `answers.answer_fields`. Empty if the reader found the case unreadable."""
    reason = models.CharField(max_length=40, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["read", "revision"], name="revision_once")]

    def __str__(self) -> str:
        return f"Answer {self.pk}"


class Flag(models.Model):
    """A reader's note of a problem with a case."""

    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="flags")
    at = models.DateTimeField(default=timezone.now)
    text = models.CharField(max_length=500)

    def __str__(self) -> str:
        return self.text


class Deviation(models.Model):
    """A departure from what launch froze. They are only ever appended."""

    class Kind(models.TextChoices):
        WITHDRAWAL = "withdrawal", "Reader withdrawn"
        REPLACEMENT = "replacement", "Reader replaced"
        EXCLUSION = "exclusion", "Case excluded"
        TRUTH = "truth", "Truth corrected"
        REOPENING = "reopening", "Read reopened"
        UNBLINDING = "unblinding", "Results seen before the data lock"

    study = models.ForeignKey(Study, models.PROTECT, related_name="deviations")
    kind = models.CharField(max_length=12, choices=Kind)
    at = models.DateTimeField()
    actor = models.ForeignKey(User, models.PROTECT, related_name="+")
    summary = models.CharField(max_length=300)
    """What changed, with readers under their pseudonyms."""
    reason = models.CharField(max_length=500)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.get_kind_display()
