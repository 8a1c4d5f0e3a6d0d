"""The kinds of model, ours and those of installed packages. Importing this needs no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name

from evaluation.errors import InputError
from inference.cascade import config as cascade
from inference.classifier import config as classifier
from inference.interface import Example, Predictor
from inference.multiragnet import config as multiragnet
from inference.run import Run, Summary
from inference.settings import Settings
from inference.vitgemc import config as vitgemc

ENTRY_POINT = "readerstudy.models"
DEFAULT_FAMILY = "vitgemc"


@dataclass(frozen=True)
class Family:
    """Its functions are named as `module:function`, so that listing it imports none of them."""

    label: str
    loader: str
    """Takes the folders of the model's parts, and returns a `Predictor`."""
    trainer: str = ""
    """Takes examples, settings, a `Run` and a folder to fill. Empty for a ready-made model."""
    presets: Mapping[str, Settings] | None = None
    part_per_dataset: bool = False
    """Each dataset trains a part of its own, so that one can be added later."""
    shared_settings: Sequence[str] = ()
    """What an added part takes over from the first."""
    needs_lesions: bool = False

    def settings(self, values: object) -> Settings:
        return type(next(iter((self.presets or {}).values()))).parse(values)

    def train(
        self, examples: Sequence[Example], settings: Settings, run: Run, folder: Path
    ) -> Summary:
        settings.save(folder)
        return resolve_name(self.trainer)(examples, settings, run, folder)

    def load(self, parts: Sequence[Path]) -> Predictor:
        return resolve_name(self.loader)(parts)


_OURS = {
    "vitgemc": Family(
        "ViTGEMC",
        "inference.vitgemc.model:load",
        "inference.vitgemc.training:train",
        vitgemc.PRESETS,
        part_per_dataset=True,
        shared_settings=vitgemc.ROUTING_SETTINGS,
    ),
    "baseline": Family(
        "Baseline classifier",
        "inference.classifier.model:load",
        "inference.classifier.training:train",
        classifier.PRESETS,
    ),
    "multiragnet": Family(
        "ViT-MultiRAGNet",
        "inference.multiragnet.model:load",
        "inference.multiragnet.training:train",
        multiragnet.PRESETS,
        needs_lesions=True,
    ),
    "cascade": Family(
        "Lesion cascade",
        "inference.cascade.model:load",
        "inference.cascade.training:train",
        cascade.PRESETS,
        needs_lesions=True,
    ),
}


@cache
def families() -> dict[str, Family]:
    installed = {entry.name: entry.load() for entry in entry_points(group=ENTRY_POINT)}
    return _OURS | {name: each for name, each in installed.items() if name not in _OURS}


def find_family(name: str) -> Family:
    if name not in families():
        raise InputError(f"No installed package provides the model family “{name}”.")
    return families()[name]


def presets() -> dict[str, tuple[str, Settings]]:
    """Each preset's family and settings. The default family's names have no prefix."""
    return {
        preset if name == DEFAULT_FAMILY else f"{name}-{preset}": (name, settings)
        for name, family in families().items()
        for preset, settings in (family.presets or {}).items()
    }
