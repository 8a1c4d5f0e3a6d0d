from django.db import models
from django.utils import timezone

MARKERS = "installation/"


class Installation(models.Model):
    """One row, by which a process can tell that its key and files belong with this database."""

    key_fingerprint = models.CharField(max_length=64)
    is_demo = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.key_fingerprint[:10]

    @property
    def marker_path(self) -> str:
        """A file that shows the storage to be this install's. A restored copy gets its own."""
        return f"{MARKERS}{self.created_at.timestamp():.6f}"
