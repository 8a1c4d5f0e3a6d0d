import secrets
import uuid

from django.db import models

from evaluation.ueq import Questionnaire, load_questionnaire
from readerstudy.accounts.models import User

BACKGROUND = {
    "profession": (
        "Profession",
        [
            "Radiologist",
            "Resident",
            "Other physician",
            "Radiographer",
            "Medical physicist",
            "Health informatician",
            "Other",
        ],
    ),
    "experience": ("Years of experience", ["Under 5", "5 to 9", "10 to 19", "20 or more"]),
}
"""Fixed choices, since free text or an exact number would single people out."""
GROUPINGS = {"group": "Group"} | {name: label for name, (label, _) in BACKGROUND.items()}
"""`group` comes from an imported file."""
MAX_COMMENT = 2000


class Survey(models.Model):
    title = models.CharField(max_length=150, default="Survey")
    introduction = models.TextField(blank=True)
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    """None where something else, such as a study, decides who manages it."""
    questionnaire_name = models.CharField(max_length=40, default="ueq")
    language = models.CharField(max_length=10, default="en")
    """The one shown first."""
    extras = models.JSONField(default=list)
    is_anonymous = models.BooleanField(default=False)
    is_simulated = models.BooleanField(default=False)
    takes_guests = models.BooleanField(default=True)
    """Whether people, links and files may be added."""
    is_closed = models.BooleanField(default=False)
    benchmark = models.CharField(max_length=40, blank=True)
    exclusion_reason = models.CharField(max_length=300, blank=True)
    """Suspicious responses are left out of the analysis while there is one."""
    anonymous_comments = models.JSONField(default=list)
    """Sorted, and apart from the answers, because a comment can betray its author."""
    imported_files = models.JSONField(default=list)
    """Digests, to refuse a second import of the same one."""

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.title

    @property
    def questionnaire(self) -> Questionnaire:
        return load_questionnaire(self.questionnaire_name)

    def lock_row(self) -> None:
        self.refresh_from_db(from_queryset=Survey.objects.select_for_update(no_key=True))


def new_token() -> str:
    return secrets.token_urlsafe(16)


class Ticket(models.Model):
    """The right to answer once: a person's, or that of whoever holds its link."""

    survey = models.ForeignKey(Survey, models.PROTECT, related_name="tickets")
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    token = models.CharField(max_length=22, unique=True, default=new_token)
    is_used = models.BooleanField(default=False)
    draft = models.JSONField(default=dict)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["survey", "user"], name="ticket_once")]

    def __str__(self) -> str:
        return f"Ticket {self.pk}"


class Response(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    """Random, so that the order of responses does not tell who gave them."""
    survey = models.ForeignKey(Survey, models.PROTECT, related_name="responses")
    ticket = models.OneToOneField(Ticket, models.PROTECT, null=True, related_name="response")
    """None if the survey is anonymous, or the response came from a file."""
    answers = models.JSONField()
    """Raw, 1 to 7 from left to right, in the questionnaire's order. A file may leave nulls."""
    importance = models.JSONField(default=dict)
    background = models.JSONField(default=dict)
    comment = models.TextField(blank=True)
    language = models.CharField(max_length=10, blank=True)
    person = models.TextField(blank=True)
    """As an imported file named them."""
    is_imported = models.BooleanField(default=False)
    """An anonymous survey forgets this when it closes."""

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Response {self.pk}"
