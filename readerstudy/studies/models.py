import uuid

from django.db import models

from readerstudy.accounts.models import User
from readerstudy.ai.models import AiModel, Prediction
from readerstudy.jobs.models import Job
from readerstudy.library.models import Exam, Image, Patient, Side
from readerstudy.studies.protocol import ARMS, Protocol
from readerstudy.surveys.models import Survey


class Role(models.TextChoices):
    COORDINATOR = "coordinator"
    READER = "reader"
    EVALUATOR = "evaluator"
    RESEARCHER = "researcher"


class Study(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open", "Open for reading"
        LOCKED = "locked"

    name = models.CharField(max_length=100, unique=True, help_text="Readers see this name.")
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    protocol_json = models.JSONField()
    model = models.ForeignKey(AiModel, models.PROTECT, null=True, related_name="studies")
    prediction_job = models.OneToOneField(Job, models.PROTECT, null=True)
    survey = models.OneToOneField(Survey, models.PROTECT)
    is_simulated = models.BooleanField(default=False)
    """Its reads and survey answers are all simulated."""
    launched_at = models.DateTimeField(null=True)
    launch_fingerprint = models.CharField(max_length=64, blank=True)
    locked_at = models.DateTimeField(null=True)
    answers_fingerprint = models.CharField(max_length=64, blank=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def protocol(self) -> Protocol:
        return Protocol.model_validate(self.protocol_json)


class Membership(models.Model):
    study = models.ForeignKey(Study, models.PROTECT, related_name="memberships")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=12, choices=Role)
    pseudonym = models.CharField(max_length=10, blank=True)
    """A reader's name in results, given at launch."""

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["study", "user", "role"], name="role_once")]

    def __str__(self) -> str:
        return f"{self.user}, {self.role}"


class Case(models.Model):
    """Holds its own copy of the truth, so that a change in the library cannot alter a study."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="cases")
    number = models.PositiveIntegerField()
    patient = models.ForeignKey(Patient, models.PROTECT, related_name="+")
    exam = models.ForeignKey(Exam, models.PROTECT, related_name="+")
    side = models.CharField(max_length=1, choices=Side, blank=True)
    """Empty when the case is the whole exam."""
    stratum = models.PositiveSmallIntegerField()
    """Its place in the protocol's strata."""
    malignant = models.BooleanField()
    attributes = models.JSONField()
    images = models.ManyToManyField(Image, related_name="+")
    predictions = models.ManyToManyField(Prediction, related_name="+")
    """One per breast, attached at launch."""

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="case_number_once"),
            models.UniqueConstraint(fields=["study", "patient"], name="one_case_per_patient"),
        ]

    def __str__(self) -> str:
        return f"C{self.number:03}"


class Assignment(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    """Random, so that addresses tell a reader nothing about the case or the arm."""
    reader = models.ForeignKey(Membership, models.PROTECT, related_name="assignments")
    case = models.ForeignKey(Case, models.PROTECT, related_name="assignments")
    arm = models.CharField(max_length=12, choices=[(arm, arm) for arm in ARMS])
    session = models.PositiveSmallIntegerField()
    position = models.PositiveIntegerField()
    """From 1, through all of the reader's sessions."""

    class Meta:
        ordering = ["reader_id", "position"]
        constraints = [
            models.UniqueConstraint(fields=["reader", "position"], name="position_once"),
            models.UniqueConstraint(fields=["reader", "case", "arm"], name="case_once_per_arm"),
        ]

    def __str__(self) -> str:
        return f"Case {self.position}"
