from django.db import models
from django.db.models import Q
from django.utils import timezone

from inference.families import families
from readerstudy.accounts.models import User
from readerstudy.jobs.models import Job
from readerstudy.library.models import Breast, Dataset, Patient

IMPORTED = "imported"
"""The family of a model that we cannot run: only its output is here."""


class Blob(models.Model):
    """A stored file. The row follows the last byte, so no half-written file is ever read."""

    key = models.CharField(max_length=200, unique=True)
    path = models.CharField(max_length=100)

    def __str__(self) -> str:
        return self.key


class Part(models.Model):
    """What one job trains: an expert, or a whole model. Later versions share it unchanged."""

    name = models.TextField()
    """The datasets that it is trained on."""
    config = models.JSONField()
    job = models.OneToOneField(Job, models.PROTECT, null=True)
    files = models.JSONField(default=dict)
    """SHA-256 by file name; empty until it is trained."""
    summary = models.JSONField(default=dict)
    curves = models.JSONField(default=dict)
    notes = models.JSONField(default=list)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name


class AiModel(models.Model):
    """One version of a source of AI output. It never changes once it is ready."""

    name = models.CharField(max_length=120, unique=True)
    family = models.CharField(max_length=40, default="vitgemc")
    config = models.JSONField()
    seed = models.PositiveIntegerField()
    datasets = models.ManyToManyField(Dataset, related_name="models")
    parts = models.ManyToManyField(Part, related_name="+")
    base = models.ForeignKey("self", models.PROTECT, null=True, related_name="later_versions")
    """The version that this one adds a dataset to."""
    fold_of = models.ForeignKey("self", models.PROTECT, null=True, related_name="folds")
    """A cross-validated model has no parts, but a fold for each of its test sets."""
    training_patients = models.ManyToManyField(Patient, related_name="+")
    """Everybody it was fitted or tuned on."""
    test_patients = models.ManyToManyField(Patient, related_name="+")
    job = models.OneToOneField(Job, models.PROTECT, null=True)
    folder = models.CharField(max_length=100, blank=True)
    """Where its card is in storage; empty until it is ready."""
    validation_aucs = models.JSONField(default=dict)
    """By part, on training patients that were kept out of the fit."""
    test_performance = models.JSONField(null=True)
    stages = models.JSONField(default=list)
    """For several experts: each stage of their adding, measured on each dataset's test patients."""
    scale = models.JSONField(null=True)
    """The lowest and highest score. None when scores are probabilities."""
    is_verified = models.BooleanField(default=True)
    """Whether we know who it was trained on."""

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def is_ready(self) -> bool:
        return bool(self.folder)

    @property
    def has_failed(self) -> bool:
        return self.job is not None and self.job.has_stopped_short

    @property
    def is_imported(self) -> bool:
        return self.family == IMPORTED

    @property
    def family_label(self) -> str:
        if self.is_imported:
            return "Imported output"
        return families()[self.family].label if self.family in families() else self.family

    def members(self) -> list["AiModel"]:
        """The models that do its predicting: its folds, or itself."""
        return list(self.folds.order_by("pk")) or [self]


class SeenImage(models.Model):
    """An image that a model was trained on. Unlike a pseudonym, it holds on another install."""

    model = models.ForeignKey(AiModel, models.CASCADE, related_name="seen_images")
    pixel_hash = models.CharField(max_length=64)

    def __str__(self) -> str:
        return self.pixel_hash


class Prediction(models.Model):
    model = models.ForeignKey(AiModel, models.PROTECT, related_name="predictions")
    fold = models.ForeignKey(AiModel, models.PROTECT, null=True, related_name="+")
    """Of a cross-validated model, the fold that made it."""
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
    expert = models.CharField(max_length=100, blank=True)
    """The dataset whose expert answered, in an ensemble."""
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


class Benchmark(models.Model):
    """Several models on the same patients, none of whom any of them was trained on."""

    class Unit(models.TextChoices):
        BREAST = "breast"
        EXAM = "exam"

    contenders = models.ManyToManyField(AiModel, related_name="benchmarks")
    datasets = models.ManyToManyField(Dataset, related_name="+")
    unit = models.CharField(max_length=10, choices=Unit)
    created_at = models.DateTimeField(default=timezone.now)
    job = models.OneToOneField(Job, models.PROTECT, null=True)
    result = models.JSONField(null=True)

    def __str__(self) -> str:
        return f"Benchmark {self.pk}"


class OutputImport(models.Model):
    """Somebody else's AI output, in staging between its upload and its confirmation."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="+")
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Output for {self.dataset}"
