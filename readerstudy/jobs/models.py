from datetime import timedelta

from django.db import models
from django.utils import timezone

HEARTBEAT_INTERVAL = timedelta(seconds=5)
SILENCE_LIMIT = timedelta(seconds=45)


class Queue(models.TextChoices):
    CPU = "cpu"
    GPU = "gpu"


def recently_heard() -> models.Q:
    """A heartbeat far in the future is from before the clock was set back, so it is no sign."""
    now = timezone.now()
    return models.Q(heartbeat_at__range=(now - SILENCE_LIMIT, now + SILENCE_LIMIT))


class JobQuerySet(models.QuerySet["Job"]):
    def active(self) -> "JobQuerySet":
        return self.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING])

    def ready(self) -> "JobQuerySet":
        """Queued, with nothing left to wait for but a worker."""
        unfinished = [state for state in Job.State.values if state != Job.State.DONE]
        return self.filter(state=Job.State.QUEUED).exclude(prerequisites__state__in=unfinished)


class Job(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    handler = models.CharField(max_length=200)
    """A dotted path, so that queueing work never imports what the work needs."""
    arguments = models.JSONField(default=dict)
    queue = models.CharField(max_length=10, choices=Queue)
    prerequisites = models.ManyToManyField("self", symmetrical=False, related_name="dependants")
    gives_way = models.BooleanField(default=False)
    """It is long, and returns to the queue at a checkpoint when a shorter job is waiting."""
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    claim = models.UUIDField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    """Since its last checkpoint."""
    created_at = models.DateTimeField(default=timezone.now)
    heartbeat_at = models.DateTimeField(default=timezone.now)
    """While queued, when it was last sent to the broker."""
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True)
    """What it or a prerequisite is doing, or why it failed."""

    objects = JobQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Job {self.pk}"

    @property
    def is_active(self) -> bool:
        return self.state in (self.State.QUEUED, self.State.RUNNING)

    @property
    def has_stopped_short(self) -> bool:
        return self.state in (self.State.FAILED, self.State.CANCELLED)

    @property
    def is_under_way(self) -> bool:
        """A worker is busy with it, or with something that it waits for."""
        return any(job.state == self.State.RUNNING for job in self.with_prerequisites())

    @property
    def has_lost_its_worker(self) -> bool:
        running = [job.pk for job in self.with_prerequisites() if job.state == self.State.RUNNING]
        return Job.objects.filter(pk__in=running).exclude(recently_heard()).exists()

    @property
    def has_worker(self) -> bool:
        return Worker.objects.alive().filter(queue=self.queue).exists()

    def with_prerequisites(self) -> list["Job"]:
        """In an order in which they can run."""
        earlier = self.prerequisites.order_by("pk")
        return [*(job for each in earlier for job in each.with_prerequisites()), self]


class WorkerQuerySet(models.QuerySet["Worker"]):
    def alive(self) -> "WorkerQuerySet":
        return self.filter(recently_heard())


class Worker(models.Model):
    name = models.CharField(max_length=200)
    queue = models.CharField(max_length=10, choices=Queue)
    heartbeat_at = models.DateTimeField()
    gpu = models.TextField(blank=True)

    objects = WorkerQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "queue"], name="worker_per_queue")]

    def __str__(self) -> str:
        return self.name
