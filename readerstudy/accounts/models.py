from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models.functions import Lower


class User(AbstractUser):
    """Administrators are superusers. What a person does in a study is a membership of it."""

    first_name = last_name = None  # type: ignore[assignment]
    name = models.CharField(max_length=150, blank=True)
    can_coordinate = models.BooleanField(
        default=False, help_text="May import images, train models and create studies."
    )
    invited_by = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="+")

    class Meta:
        ordering = ["username"]
        constraints = [
            models.UniqueConstraint(
                Lower("username"),
                name="username_ignores_case",
                violation_error_message="Somebody already has that username.",
            ),
            models.UniqueConstraint(
                Lower("email"),
                condition=~models.Q(email=""),
                name="email_once",
                violation_error_message="Somebody already has that email address.",
            ),
        ]

    def __str__(self) -> str:
        return self.name or self.username

    @property
    def has_joined(self) -> bool:
        return self.has_usable_password() or self.last_login is not None

    @property
    def is_coordinator(self) -> bool:
        return self.can_coordinate or self.is_superuser
