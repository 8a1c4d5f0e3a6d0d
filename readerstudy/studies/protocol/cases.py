import math
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, Field, field_validator, model_validator

from readerstudy.studies.protocol.section import Section, setting

MAX_SEED = 2**31 - 1
MAX_CASES = 5000
MAX_STRATA = 200
ATTRIBUTES = {
    "truth": "truth",
    "birads_group": "BI-RADS group",
    "birads": "BI-RADS",
    "dataset": "dataset",
    "site": "site",
    "density": "density",
    "age_group": "age group",
    "vendor": "vendor",
    "lesion": "lesion",
    "truth_source": "source of truth",
}
"""What every case has. A label sheet's extra columns add more."""
DETAILS = ("age", "birads_cut")
"""Every case has these too, but they make no strata."""
_SELF_EXPLAINING = ("dataset", "truth")


class Stratum(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    where: dict[str, tuple[str, ...]] = {}
    """For each attribute of a case, the values that are let in."""
    count: int | None = Field(None, gt=0, le=MAX_CASES)
    percent: float | None = Field(None, gt=0, le=100)

    @field_validator("where", mode="before")
    @classmethod
    def _allow_single_values(cls, where: Any) -> Any:
        if not isinstance(where, dict):
            return where
        return {name: v if isinstance(v, list | tuple) else [v] for name, v in where.items()}

    @model_validator(mode="after")
    def _has_one_size(self) -> Self:
        if (self.count is None) == (self.percent is None):
            raise ValueError("give either a count or a percent")
        return self

    def admits(self, attributes: Mapping[str, str]) -> bool:
        return all(
            attributes.get(name, "").casefold() in map(str.casefold, values)
            for name, values in self.where.items()
        )

    def __str__(self) -> str:
        conditions = []
        for name, values in self.where.items():
            label = "" if name in _SELF_EXPLAINING else ATTRIBUTES.get(name, name)
            conditions.append(f"{label} {' or '.join(v or 'unknown' for v in values)}".strip())
        return ", ".join(conditions) or "any case"


class CaseList(Section, frozen=True):
    datasets: tuple[str, ...] = setting("Datasets", ())
    unit: str = setting(
        "A case is",
        "exam",
        choices={"exam": "A whole exam: both breasts", "breast": "One breast: CC and MLO"},
    )
    extra_images: tuple[str, ...] = setting(
        "Also show these images",
        (),
        "They are hidden by default, because being there at all can give the answer away.",
        {
            "other_views": "Other projections, such as ML or XCCL",
            "spot": "Spot compression",
            "magnified": "Magnified",
            "synthetic": "Synthetic 2D",
            "modified": "Other work-up views",
            "biopsy": "Biopsy",
            "specimen": "Specimen",
            "ai_capture": "AI captures",
        },
    )
    strata: tuple[Stratum, ...] = setting("Strata", (), max_length=MAX_STRATA)
    total: int | None = setting(
        "Cases in all",
        None,
        "Fill this in to size the strata in percent. Leave it empty to give counts.",
        ge=1,
        le=MAX_CASES,
    )
    reserves: int = setting(
        "Reserves in each stratum", 0, "They stand in for cases excluded later.", ge=0, le=100
    )
    practice_cases: int = setting(
        "Practice cases",
        0,
        "Other patients, taken from the strata in turn. They come first, give feedback and are "
        "never analysed.",
        ge=0,
        le=100,
    )
    seed: int = setting(
        "Seed", 1, "The same seed gives the same cases and schedule.", ge=0, le=MAX_SEED
    )

    @model_validator(mode="after")
    def _sizes_agree(self) -> Self:
        percents = [stratum.percent for stratum in self.strata if stratum.percent]
        if len(percents) != (len(self.strata) if self.total else 0):
            raise ValueError("give every stratum a count, or every stratum a percent and a total")
        if percents and not math.isclose(sum(percents), 100, abs_tol=0.5):
            raise ValueError(f"the strata add up to {sum(percents):g}%, not 100%")
        if sum(self.counts) > MAX_CASES:
            raise ValueError(f"a study has at most {MAX_CASES:,} cases")
        return self

    @property
    def counts(self) -> list[int]:
        """Each stratum's cases. Rounding gives spare cases to the largest remainders."""
        if not self.total or not self.strata:
            return [stratum.count or 0 for stratum in self.strata]
        percents = [stratum.percent or 0 for stratum in self.strata]
        exact = [self.total * percent / sum(percents) for percent in percents]
        counts = [math.floor(share) for share in exact]
        by_remainder = sorted(range(len(exact)), key=lambda at: counts[at] - exact[at])
        for at in by_remainder[: self.total - sum(counts)]:
            counts[at] += 1
        return counts
