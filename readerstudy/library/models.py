import uuid
from typing import Self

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
    FOLLOW_UP = "follow_up", "Follow-up"
    SHEET = "sheet", "Label sheet"
    REVIEW = "review"
    BIRADS = "birads", "BI-RADS"
    NO_BIOPSY = "no_biopsy", "No biopsy"


class Tag(models.TextChoices):
    """Kinds of image that can give the answer away. Readers see one only if the protocol says."""

    AI_CAPTURE = "ai_capture", "AI capture"
    SPECIMEN = "specimen"
    SPOT = "spot", "Spot compression"
    MAGNIFIED = "magnified"
    BIOPSY = "biopsy"
    SYNTHETIC = "synthetic"
    MODIFIED = "modified", "Other work-up view"


class Dataset(models.Model):
    name = models.CharField(max_length=100, unique=True)
    site = models.CharField(max_length=100, blank=True)
    birads_cut = models.CharField(max_length=2, blank=True)
    """The lowest malignant category, once any truth has come from BI-RADS."""
    birads_choices = models.JSONField(default=dict)
    """Whether "0" and a plain "4" count as malignant, for those that somebody has decided."""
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
    is_corrected = models.BooleanField(default=False)
    """Somebody set its truth in the library, so no sheet or rule may."""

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


class ImageQuerySet(models.QuerySet["Image"]):
    def current(self) -> Self:
        return self.filter(is_superseded=False)


class Image(models.Model):
    """Stored hung the standard way. Its pixels, side and view never change afterwards."""

    breast = models.ForeignKey(Breast, models.PROTECT, related_name="images")
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="images")
    """The exam's, repeated so that the database can refuse a duplicate."""
    view = models.CharField(max_length=8, blank=True)
    """Only a tagged image may have none."""
    folder = models.UUIDField(default=uuid.uuid4)
    checksums = models.JSONField(default=list)
    """Of each level's file."""
    pixel_hash = models.CharField(max_length=64, db_index=True)
    """Of the file as it came, so every version of an image has the same."""
    rows = models.PositiveIntegerField()
    columns = models.PositiveIntegerField()
    spacing_mm = models.FloatField(null=True)
    breast_box = models.JSONField()
    greyscale = models.JSONField()
    turn = models.JSONField()
    """How the file's pixels were turned, so that marks made on the file can follow."""
    manufacturer = models.CharField(max_length=64, blank=True)
    tags = models.JSONField(default=list)
    aliases = models.JSONField(default=list)
    """Keyed hashes of the names by which a later sheet may refer to it."""
    acquired_seconds = models.PositiveIntegerField(default=0)
    """Since the start of the exam's day; 0 if unknown."""
    is_capture = models.BooleanField(default=False)
    """DICOM Secondary Capture, as opposed to a scanner's own object."""
    is_held = models.BooleanField(default=False)
    """Kept from readers and models until somebody has reviewed it."""
    version = models.PositiveSmallIntegerField(default=1)
    is_superseded = models.BooleanField(default=False)
    """A correction made a later version. Studies launched before still show this one."""

    objects = ImageQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["pixel_hash", "dataset"],
                condition=Q(is_superseded=False),
                name="image_once",
            )
        ]

    def __str__(self) -> str:
        return f"Image {self.pk}"

    @property
    def tag_names(self) -> list[str]:
        return [Tag(tag).label for tag in self.tags]

    def level_path(self, level: int) -> str:
        return f"images/{self.folder.hex[:2]}/{self.folder.hex}/{level}.gz"


class Lesion(models.Model):
    """Its coordinates are fractions of the stored image's width and height."""

    image = models.ForeignKey(Image, models.CASCADE, related_name="lesions")
    kind = models.CharField(max_length=20, blank=True)
    malignant = models.BooleanField(null=True)
    birads = models.CharField(max_length=2, blank=True)
    """Set when its truth comes from BI-RADS."""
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
    created_at = models.DateTimeField(default=timezone.now)
    job = models.OneToOneField(Job, models.PROTECT, null=True)

    def __str__(self) -> str:
        return f"Import into {self.dataset}"

    @property
    def is_running(self) -> bool:
        return self.job is not None and self.job.is_active
