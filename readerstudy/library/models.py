import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone

from readerstudy.accounts.models import User
from readerstudy.jobs.models import Job


class Side(models.TextChoices):
    RIGHT = "R"
    LEFT = "L"


class TruthSource(models.TextChoices):
    PATHOLOGY = "pathology"
    SHEET = "sheet", "Label sheet"
    BIRADS = "birads", "BI-RADS"


class Tag(models.TextChoices):
    """Kinds of image that can give the answer away. Readers see one only if the protocol says."""

    AI_CAPTURE = "ai_capture", "AI capture"
    SPECIMEN = "specimen"
    SPOT = "spot", "Spot compression"
    MAGNIFIED = "magnified"
    BIOPSY = "biopsy"
    SYNTHETIC = "synthetic"


class Dataset(models.Model):
    name = models.CharField(max_length=100, unique=True)
    site = models.CharField(max_length=100, blank=True)
    birads_cut = models.CharField(max_length=2, blank=True)
    """The lowest malignant category, once any truth has come from BI-RADS."""
    members = models.ManyToManyField(User, related_name="datasets")
    """Who may see its images with their truth. Administrators always may."""

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def scope(self) -> str:
        """Where a record number means one patient: the site or, without one, this dataset."""
        return self.site or f"dataset {self.name}"


class Patient(models.Model):
    pseudonym = models.CharField(max_length=32, unique=True)
    record_key = models.CharField(max_length=32, db_index=True)
    """Equal for equal record numbers, whatever the site."""

    def __str__(self) -> str:
        return self.pseudonym[:10]


class Exam(models.Model):
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="exams")
    patient = models.ForeignKey(Patient, models.PROTECT, related_name="exams")
    pseudonym = models.CharField(max_length=32)
    age = models.PositiveSmallIntegerField(null=True)
    date = models.DateField(null=True)
    """Shifted by a secret number of days per patient: only order and intervals are true."""
    attributes = models.JSONField(default=dict)
    """Text by name, from a label sheet's extra columns."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "pseudonym"], name="exam_once")]

    def __str__(self) -> str:
        return f"Exam {self.pseudonym[:10]}"


class Breast(models.Model):
    exam = models.ForeignKey(Exam, models.PROTECT, related_name="breasts")
    side = models.CharField(max_length=1, choices=Side)
    malignant = models.BooleanField(null=True)
    """None is unknown, which is not benign."""
    truth_source = models.CharField(max_length=10, choices=TruthSource, blank=True)
    birads = models.CharField(max_length=2, blank=True)
    density = models.CharField(max_length=1, blank=True)
    attributes = models.JSONField(default=dict)

    class Meta:
        ordering = ["exam_id", "-side"]
        constraints = [
            models.UniqueConstraint(fields=["exam", "side"], name="breast_once"),
            models.CheckConstraint(
                condition=Q(malignant=None) | ~Q(truth_source=""), name="truth_has_a_source"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.get_side_display()} breast"


class Image(models.Model):
    """Stored hung the standard way, and never changed afterwards."""

    breast = models.ForeignKey(Breast, models.PROTECT, related_name="images")
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="images")
    """The exam's, repeated so that the database can refuse a duplicate."""
    view = models.CharField(max_length=4)
    folder = models.UUIDField(default=uuid.uuid4)
    pixel_hash = models.CharField(max_length=64)
    rows = models.PositiveIntegerField()
    columns = models.PositiveIntegerField()
    spacing_mm = models.FloatField(null=True)
    breast_box = models.JSONField()
    greyscale = models.JSONField()
    turn = models.JSONField()
    """How the file's pixels were turned, so that marks made on the file can follow."""
    manufacturer = models.CharField(max_length=64, blank=True)
    tags = models.JSONField(default=list)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["pixel_hash", "dataset"], name="image_once")]

    def __str__(self) -> str:
        return f"Image {self.pk}"

    def level_path(self, level: int) -> str:
        return f"images/{self.folder.hex[:2]}/{self.folder.hex}/{level}.gz"


class Lesion(models.Model):
    """Its coordinates are fractions of the stored image's width and height."""

    image = models.ForeignKey(Image, models.CASCADE, related_name="lesions")
    kind = models.CharField(max_length=20, blank=True)
    malignant = models.BooleanField(null=True)
    box = models.JSONField()
    """Left, top, right and bottom."""
    contour = models.JSONField(default=list)
    """Points, x then y. Empty when only the box is known."""

    def __str__(self) -> str:
        return self.kind or "lesion"


class Upload(models.Model):
    """An import through the browser. Its files and report stay in the staging storage."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="uploads")
    owner = models.ForeignKey(User, models.PROTECT, related_name="uploads")
    birads_cut = models.CharField(max_length=2)
    created_at = models.DateTimeField(default=timezone.now)
    job = models.OneToOneField(Job, models.PROTECT, null=True)

    def __str__(self) -> str:
        return f"Import into {self.dataset}"
