from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation.errors import InputError
from readerstudy.operations.backups.taking import take_backup
from readerstudy.operations.commands import ProductCommand, terminal_work


class Command(ProductCommand):
    help = "Copy the database, stored files and keys into a new folder, while reading goes on."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", metavar="FOLDER", type=Path)

    def handle(self, *, folder: Path, **options: Any) -> None:
        with terminal_work() as work:
            manifest, lost = take_backup(folder, work)
        rows, files = sum(manifest.rows.values()), len(manifest.stored_files)
        self.report(
            {"folder": str(folder.resolve()), "rows": rows, "files": files, "lost": lost},
            f"{folder} holds {rows:,} rows, {files:,} files and the keys. Keep it private.",
        )
        if lost:
            raise InputError(
                f"Files missing from the storage, and so from the backup: {len(lost):,}. "
                "`readerstudy verify` lists them."
            )
