"""What a backup holds. It is written last, so a folder without one is no backup."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, StringConstraints, ValidationError

from evaluation.errors import InputError

MANIFEST, ROWS, FILES = "backup.json", "rows.jsonl.gz", "files"
# No part starts with a dot, so that a path cannot lead out of its folder.
_Path = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*(/\w[\w.-]*)*$")]


class Manifest(BaseModel):
    format: Literal[1] = 1
    taken_at: datetime
    migrations: list[tuple[str, str]]
    rows: dict[str, int]
    """By table."""
    sha256: dict[_Path, str]
    """Of every other file in the folder."""

    @property
    def stored_files(self) -> list[str]:
        return [p.removeprefix(f"{FILES}/") for p in self.sha256 if p.startswith(f"{FILES}/")]


def read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).is_file():
        raise InputError(f"“{folder}” is not a finished backup: it has no {MANIFEST}.")
    try:
        return Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except ValidationError:
        raise InputError(f"{MANIFEST} is damaged, or from a later version.") from None
