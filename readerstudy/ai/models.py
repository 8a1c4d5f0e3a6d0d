from django.db import models
from django.db.models import Q

from readerstudy.jobs.models import Job
from readerstudy.library.models import Breast, Dataset, Patient


class AiModel(models.Model):
    """One version of a source of AI output. It never changes once trained."""

    name = models.CharField(max_length=100, unique=True)
    family = models.CharField(max_length=40, default="vitgemc")
    config = models.JSONField()
    seed = models.PositiveIntegerField()
    datasets = models.ManyToManyField(Dataset, related_name="models")
    training_patients = models.ManyToManyField(Patient, related_name="+")
    """Everybody it was fitted or tuned on."""
    test_patients = models.ManyToManyField(Patient, related_name="+")
    job = models.OneToOneField(Job, models.PROTECT, null=True)
    folder = models.CharField(max_length=100, blank=True)
    """Where its files are in storage; empty until training has finished."""
    validation_aucs = models.JSONField(default=dict)
    """By dataset, on training patients that were kept out of the fit."""
    test_performance = models.JSONField(null=True)
    scale = models.JSONField(null=True)
    """The lowest and highest score. None when scores are probabilities."""
    is_verified = models.BooleanField(default=True)
    """Whether we know who it was trained on."""

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def has_failed(self) -> bool:
        return self.job is not None and self.job.state == Job.State.FAILED


class Prediction(models.Model):
    model = models.ForeignKey(AiModel, models.PROTECT, related_name="predictions")
    breast = models.ForeignKey(Breast, models.PROTECT, related_name="predictions")
    input_key = models.CharField(max_length=100)
    """Names the images that went in, since a breast can gain views later."""
    score = models.FloatField(null=True)
    """On the model's own scale."""
    positive = models.BooleanField(null=True)
    heatmaps = models.JSONField(default=dict)
    """By view: `rows` × `columns` bytes in base64, and the `box` of the image that they cover."""
    marks = models.JSONField(default=list)
    """Each has a `view`, a `box` and `contour` like a lesion's, a `kind`, and a `score` or None."""
    similar = models.JSONField(default=list)
    """Training images, nearest first: each has an `image` key, `malignant` and `similarity`."""
    is_of_exam = models.BooleanField(default=False)
    """The model scored the whole exam, so both breasts carry the same score."""
    failure = models.TextField(blank=True)
    device = models.CharField(max_length=20)
    precision = models.CharField(max_length=10, default="fp32")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["model", "input_key"], name="prediction_once"),
            models.CheckConstraint(
                condition=Q(score__isnull=False, failure="") | Q(score=None) & ~Q(failure=""),
                name="prediction_or_failure",
            ),
        ]

    def __str__(self) -> str:
        return f"Prediction {self.pk}"
