"""Everything decided before reading starts. Needs no Django."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, Field

from evaluation import birads

UNASSISTED, ASSISTED = ARMS = ("unassisted", "assisted")
MAX_SEED = 2**31 - 1

UNITS = {
    "exam": "A whole exam: four views, rated by its more suspicious breast",
    "breast": "One breast: CC and MLO, as in the BINA study",
}
DESIGNS = {
    "crossover": "Crossover: each case with and without AI, in two counterbalanced sessions",
    "separate": "Separate cases per arm: each read once, half with AI, as in the BINA study",
}
ORDERS = {
    "per_reader": "Randomised for each reader and session",
    "fixed": "Fixed: by dataset, unassisted cases first, as in the BINA study",
}


class Stratum(BaseModel, frozen=True, extra="forbid"):
    dataset: str
    where: dict[str, tuple[str, ...]]
    """For each attribute of a case, the values that are let in."""
    count: int = Field(gt=0)

    def admits(self, attributes: Mapping[str, str]) -> bool:
        return attributes["dataset"] == self.dataset and all(
            attributes.get(name) in values for name, values in self.where.items()
        )

    def __str__(self) -> str:
        named = [name for name, where in GROUPS.items() if where == self.where]
        conditions = [f"{name} {'/'.join(values)}" for name, values in self.where.items()]
        return ", ".join([self.dataset, *(named or conditions)])


GROUPS: dict[str, dict[str, tuple[str, ...]]] = {
    "BI-RADS 1": {"birads": ("1",)},
    "BI-RADS 2/3": {"birads": ("2", "3")},
    "BI-RADS 4": {"birads": ("4", "4A", "4B", "4C")},
    "BI-RADS 5/6": {"birads": ("5", "6")},
    "Not malignant": {"truth": ("not malignant",)},
    "Malignant": {"truth": ("malignant",)},
}


class Protocol(BaseModel, frozen=True, extra="forbid"):
    seed: int = Field(ge=0, le=MAX_SEED)
    unit: Literal["exam", "breast"] = "exam"
    strata: tuple[Stratum, ...] = ()
    design: Literal["crossover", "separate"] = "crossover"
    order: Literal["per_reader", "fixed"] = "per_reader"
    washout_days: int = Field(default=28, ge=0, le=365)
    instructions: str = ""
    positive_from: str = birads.DEFAULT_CUT
    """The lowest BI-RADS answer that counts as a positive read."""
    primary_endpoint: Literal["auc", "accuracy", "sensitivity", "specificity", "time"] = "auc"
    alpha: float = Field(default=0.05, gt=0, lt=1)

    def changed(self, **changes: object) -> "Protocol":
        return Protocol.model_validate(dict(self) | changes)
