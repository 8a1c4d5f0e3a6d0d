"""What the families' settings share. Importing this does not import torch."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    ValidationError,
)

from evaluation.errors import InputError

_FILE = "settings.json"


def _without_sources(options: dict[str, Any]) -> dict[str, Any]:
    """Settings arrive in other people's model folders, so they may not point timm at a file."""
    if any(name.startswith(("pretrained", "checkpoint", "cache")) for name in options):
        raise ValueError("may not say where weights come from")
    return options


NetworkName = Annotated[str, Field(pattern=r"^\w+(\.[\w-]+)?$")]
"""A timm architecture, with or without the tag of its weights."""
NetworkOptions = Annotated[dict[str, Any], AfterValidator(_without_sources)]
Rows = Annotated[int, Field(ge=32, le=4096, multiple_of=32)]
Share = Annotated[float, Field(ge=0, le=1)]


class Schedule(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """How one network is trained."""

    epochs: NonNegativeInt = 0
    batch_size: int = Field(default=4, ge=2)
    learning_rate: PositiveFloat = 5e-5
    optimiser: Literal["adamw", "adam", "sgd", "rmsprop"] = "adamw"
    weight_decay: NonNegativeFloat = 0.01
    warm_up: Share = 0.1
    """The share of steps over which the rate rises, before it falls along a cosine."""
    patience: NonNegativeInt = 0
    """Stop after this many epochs with no better validation loss, and keep the best. 0: never."""


class Settings(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    description: str
    view_rows: Rows

    @classmethod
    def parse(cls, values: Any) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
            name = ".".join(map(str, problem["loc"]))
            if problem["type"] == "extra_forbidden":
                raise InputError(f"This model has no setting “{name}”.") from None
            raise InputError(f"The setting “{name}” cannot be used. {problem['msg']}.") from None

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A copy with other values. A dot reaches into a group, as in `detection.epochs`."""
        values = self.model_dump()
        for name, value in changes.items():
            group, _, own = name.rpartition(".")
            target = values.get(group) if group else values
            if not isinstance(target, dict):
                raise InputError(f"This model has no setting “{name}”.")
            options = f"{own}_options"
            if options in target and options not in changes and target[own] != value:
                target[options] = {}  # They were those of another network.
            target[own] = value
        return self.parse(values)

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_text(self.model_dump_json(indent=2), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls.model_validate_json((folder / _FILE).read_bytes())
