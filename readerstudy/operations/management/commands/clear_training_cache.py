from typing import Any

from readerstudy.ai import blobs
from readerstudy.operations.commands import ProductCommand


class Command(ProductCommand):
    help = "Delete the prepared images and features that trainings share. They are made again."

    def handle(self, **options: Any) -> None:
        deleted = blobs.erase(blobs.CACHE)
        self.report({"deleted": deleted}, f"Deleted {deleted} files.")
