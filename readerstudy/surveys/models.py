import uuid

from django.db import models

from evaluation.ueq import Questionnaire, load_questionnaire
from readerstudy.accounts.models import User


class Survey(models.Model):
    questionnaire_name = models.CharField(max_length=40, default="ueq")

    def __str__(self) -> str:
        return self.questionnaire.title

    @property
    def questionnaire(self) -> Questionnaire:
        return load_questionnaire(self.questionnaire_name)


class Response(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    """Random, so that the order of responses does not tell who gave them."""
    survey = models.ForeignKey(Survey, models.PROTECT, related_name="responses")
    respondent = models.ForeignKey(User, models.PROTECT, related_name="+")
    answers = models.JSONField()
    """Raw, 1 to 7 from left to right, in the questionnaire's order."""

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["survey", "respondent"], name="respond_once")
        ]

    def __str__(self) -> str:
        return f"Response {self.pk}"
