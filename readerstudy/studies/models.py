import json
import uuid
from copy import copy
from functools import cached_property, lru_cache
from typing import Any

from django.db import models
from django.db.models import Q

from readerstudy.accounts.models import User
from readerstudy.ai.models import AiModel, Prediction
from readerstudy.jobs.models import Job
from readerstudy.library.models import Exam, Image, Patient, Side
from readerstudy.studies.protocol import ARMS, Protocol
from readerstudy.studies.scheduling import PRACTICE_SESSION
from readerstudy.surveys.models import Survey


class Role(models.TextChoices):
    COORDINATOR = "coordinator"
    READER = "reader"
    EVALUATOR = "evaluator"
    RESEARCHER = "researcher"


@lru_cache(maxsize=64)
def _parsed_protocol(text: str) -> Protocol:
    """Kept, since every request from a reading room needs its study's."""
    return Protocol.model_validate(json.loads(text))


class Study(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open", "Open for reading"
        LOCKED = "locked"

    name = models.CharField(max_length=100, unique=True, help_text="Readers see this name.")
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    protocol_json = models.JSONField()
    screening = models.JSONField(default=list)
    """Pairs of a step of the draw and its count: all cases first, then those that each left out."""
    model = models.ForeignKey(AiModel, models.PROTECT, null=True, related_name="studies")
    prediction_job = models.OneToOneField(Job, models.PROTECT, null=True)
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

    def refresh_from_db(self, *args: Any, **kwargs: Any) -> None:
        vars(self).pop("protocol", None)
        super().refresh_from_db(*args, **kwargs)

    @cached_property
    def protocol(self) -> Protocol:
        return _parsed_protocol(json.dumps(self.protocol_json))

    def cases_with_predictions(self) -> models.QuerySet["Case"]:
        # Prefetching a foreign key fails on SQLite past 1,000 rows, so the breast is joined.
        predictions = Prediction.objects.select_related("breast")
        return self.cases.prefetch_related(models.Prefetch("predictions", predictions))

    def lock_row(self) -> None:
        """Reload under a row lock, so that no change can slip past a launch or a data lock."""
        self.refresh_from_db(from_queryset=Study.objects.select_for_update(no_key=True))


class Membership(models.Model):
    study = models.ForeignKey(Study, models.PROTECT, related_name="memberships")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=12, choices=Role)
    site = models.CharField(max_length=100, blank=True)
    pseudonym = models.CharField(max_length=10, blank=True)
    """A reader's name in results, given at launch."""
    consented_at = models.DateTimeField(null=True)
    experience = models.JSONField(default=dict)
    reminded_at = models.DateTimeField(null=True)
    is_withdrawn = models.BooleanField(default=False)
    replaces = models.OneToOneField("self", models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["study", "user", "role"], name="role_once"),
            models.UniqueConstraint(
                fields=["study", "pseudonym"], condition=~Q(pseudonym=""), name="pseudonym_once"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.user}, {self.role}"


class Case(models.Model):
    """Holds its own copy of the truth, so that a change in the library cannot alter a study."""

    class Purpose(models.TextChoices):
        MAIN = "main"
        RESERVE = "reserve"
        PRACTICE = "practice"

    study = models.ForeignKey(Study, models.PROTECT, related_name="cases")
    number = models.PositiveIntegerField()
    purpose = models.CharField(max_length=10, choices=Purpose, default=Purpose.MAIN)
    patient = models.ForeignKey(Patient, models.PROTECT, related_name="+")
    exam = models.ForeignKey(Exam, models.PROTECT, related_name="+")
    side = models.CharField(max_length=1, choices=Side, blank=True)
    """Empty when the case is the whole exam."""
    stratum = models.PositiveSmallIntegerField()
    """Its place in the protocol's strata."""
    attributes = models.JSONField()
    drawn_truth = models.JSONField()
    """`sides`: whether each is malignant; `lesions`: the cancers, each with its image's `place`."""
    corrected_truth = models.JSONField(null=True)
    is_excluded = models.BooleanField(default=False)
    stand_in = models.OneToOneField("self", models.PROTECT, null=True, related_name="+")
    """The reserve that took its place."""
    predictions = models.ManyToManyField(Prediction, related_name="+")
    """One per breast, attached at launch."""
    similar = models.JSONField(default=list)
    """The model's similar images that are of no patient of the study, chosen at launch."""

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="case_number_once"),
            models.UniqueConstraint(fields=["study", "patient"], name="one_case_per_patient"),
        ]

    def __str__(self) -> str:
        return f"C{self.number:03}"

    @property
    def truth(self) -> dict[str, Any]:
        return self.corrected_truth or self.drawn_truth

    @property
    def malignant(self) -> bool:
        return any(self.truth["sides"].values())

    @property
    def sides(self) -> str:
        return self.side or "RL"


class CaseImage(models.Model):
    case = models.ForeignKey(Case, models.CASCADE, related_name="views")
    image = models.ForeignKey(Image, models.PROTECT, related_name="+")
    place = models.PositiveSmallIntegerField()
    """From 0, in hanging order, with any prior exam last."""
    days_earlier = models.PositiveIntegerField(default=0)
    """Above 0 for an image of the prior exam."""
    tags = models.JSONField(default=list)
    spacing_mm = models.FloatField(null=True)
    """Like `tags`, a copy, since the library changes these without making a new image."""

    class Meta:
        ordering = ["case_id", "place"]
        constraints = [models.UniqueConstraint(fields=["case", "place"], name="place_once")]

    def __str__(self) -> str:
        return f"Image {self.place} of case {self.case_id}"

    def as_drawn(self) -> Image:
        image = copy(self.image)
        image.tags, image.spacing_mm = self.tags, self.spacing_mm
        return image


class Assignment(models.Model):
    class Status(models.IntegerChoices):
        """In the order that a worklist takes them."""

        OPEN = 0
        REOPENED = 1
        WAITING = 2
        ANSWERED = 3
        CANCELLED = 4

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    """Random, so that addresses tell a reader nothing about the case or the arm."""
    reader = models.ForeignKey(Membership, models.PROTECT, related_name="assignments")
    case = models.ForeignKey(Case, models.PROTECT, related_name="assignments")
    arm = models.CharField(max_length=12, choices=[(arm, arm) for arm in ARMS])
    session = models.PositiveSmallIntegerField()
    position = models.PositiveIntegerField()
    """From 1, through all of the reader's sessions."""
    status = models.PositiveSmallIntegerField(choices=Status, default=Status.WAITING)
    is_added = models.BooleanField(default=False)
    """Made by a deviation, and so no part of what launch froze."""

    class Meta:
        ordering = ["reader_id", "session", "position"]
        indexes = [models.Index(fields=["reader", "status", "session", "position"])]
        constraints = [
            models.UniqueConstraint(fields=["reader", "position"], name="position_once"),
            models.UniqueConstraint(fields=["reader", "case", "arm"], name="case_once_per_arm"),
        ]

    def __str__(self) -> str:
        return f"Assignment {self.position}"

    @property
    def is_practice(self) -> bool:
        return self.session == PRACTICE_SESSION

    def set_status(self, status: int) -> None:
        self.status = status
        self.save(update_fields=["status"])


class ScheduledSurvey(models.Model):
    """One occasion on which the protocol has people answer its questionnaire. Made at launch."""

    class Occasion(models.TextChoices):
        EVALUATORS = "evaluators"
        SESSION = "session"
        ARM = "arm"
        END = "end"

    study = models.ForeignKey(Study, models.PROTECT, related_name="scheduled_surveys")
    survey = models.OneToOneField(Survey, models.PROTECT, related_name="schedule")
    occasion = models.CharField(max_length=10, choices=Occasion)
    after = models.CharField(max_length=12, blank=True)
    """The session's number, or the arm."""

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["study", "occasion", "after"], name="occasion_once")
        ]

    def __str__(self) -> str:
        return {
            "evaluators": "Evaluators",
            "session": f"Session {self.after}",
            "arm": f"{self.after.capitalize()} arm",
            "end": "End of study",
        }[self.occasion]
