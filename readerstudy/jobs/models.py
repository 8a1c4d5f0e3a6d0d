from datetime import timedelta

from django.db import models
from django.utils import timezone

HEARTBEAT_INTERVAL = timedelta(seconds=5)
SILENCE_LIMIT = timedelta(seconds=45)


class Queue(models.TextChoices):
    CPU = "cpu"
    GPU = "gpu"


class Job(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    handler = models.CharField(max_length=200)
    """A dotted path, so that queueing work never imports what the work needs."""
    arguments = models.JSONField(default=dict)
    queue = models.CharField(max_length=10, choices=Queue)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    claim = models.UUIDField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    heartbeat_at = models.DateTimeField(default=timezone.now)
    """While queued, when it was last sent to the broker."""
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True)
    """What it is doing, or why it failed."""

    def __str__(self) -> str:
        return f"Job {self.pk}"

    @property
    def is_active(self) -> bool:
        return self.state in (self.State.QUEUED, self.State.RUNNING)

    @property
    def has_worker(self) -> bool:
        since = timezone.now() - SILENCE_LIMIT
        return Worker.objects.filter(queue=self.queue, heartbeat_at__gte=since).exists()


class Worker(models.Model):
    name = models.CharField(max_length=200)
    queue = models.CharField(max_length=10, choices=Queue)
    heartbeat_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "queue"], name="worker_per_queue")]

    def __str__(self) -> str:
        return self.name
