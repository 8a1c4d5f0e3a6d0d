from django.db import models
from django.utils import timezone


class Installation(models.Model):
    """One row, by which a process can tell that its key and files belong with this database."""

    key_fingerprint = models.CharField(max_length=64)
    is_demo = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.key_fingerprint[:10]

    @property
    def marker_path(self) -> str:
        return f"installation/{self.key_fingerprint}"
