from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from readerstudy.operations.backups.restoring import restore_backup
from readerstudy.operations.commands import ProductCommand, terminal_work


class Command(ProductCommand):
    help = "Bring a backup up in a new install. Then run verify."
    # It migrates for itself, stopping at the backup's version to load the rows.
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", metavar="FOLDER", type=Path)

    def handle(self, *, folder: Path, **options: Any) -> None:
        with terminal_work() as work:
            manifest = restore_backup(folder, work)
        rows, files = sum(manifest.rows.values()), len(manifest.stored_files)
        self.report(
            {"taken_at": manifest.taken_at.isoformat(), "rows": rows, "files": files},
            f"Restored {rows:,} rows and {files:,} files from {manifest.taken_at:%Y-%m-%d %H:%M} "
            "UTC. Now run `readerstudy verify`.",
        )
