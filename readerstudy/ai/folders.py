"""Model folders in storage, which workers on other machines reach without a shared disk."""

import json
import shutil
import tempfile
import uuid
from functools import lru_cache
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage

from inference.interface import Predictor
from inference.vitgemc.model import ViTGEMC


def store_model(predictor: Predictor, card: dict[str, Any]) -> str:
    folder = f"models/{uuid.uuid4().hex}"
    with tempfile.TemporaryDirectory() as scratch:
        predictor.save(Path(scratch))
        Path(scratch, "card.json").write_text(json.dumps(card, indent=2))
        for path in Path(scratch).iterdir():
            with path.open("rb") as content:
                default_storage.save(f"{folder}/{path.name}", File(content))
    return folder


@lru_cache(maxsize=1)
def load_model(folder: str) -> Predictor:
    """The last model stays loaded between jobs."""
    with tempfile.TemporaryDirectory() as scratch:
        for name in default_storage.listdir(folder)[1]:
            with (
                default_storage.open(f"{folder}/{name}") as stored,
                Path(scratch, name).open("wb") as local,
            ):
                shutil.copyfileobj(stored, local)
        return ViTGEMC.load(Path(scratch))
