"""Settings that describe themselves, so that forms, files and reports share one definition."""

import json
import re
from collections.abc import Mapping
from typing import Any, Self, cast

from pydantic import BaseModel, Field, ValidationInfo, field_validator, model_validator
from pydantic.fields import FieldInfo

_UNSTORABLE = re.compile(r"\\u0000|[\ud800-\udfff]")


def setting(
    title: str,
    default: Any,
    explanation: str = "",
    choices: Mapping[str, str] | None = None,
    **limits: Any,
) -> Any:
    extra: Any = {"x-choices": dict(choices)} if choices else None
    return Field(default, title=title, description=explanation, json_schema_extra=extra, **limits)


def choices_of(field: FieldInfo) -> dict[str, str]:
    return cast(dict, field.json_schema_extra or {}).get("x-choices", {})


class Section(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    @field_validator("*", mode="before")
    @classmethod
    def _match_choices(cls, given: Any, info: ValidationInfo) -> Any:
        """Accept a choice in any letter case, and a number for a category such as BI-RADS 3."""
        choices = choices_of(cls.model_fields[info.field_name or ""])
        spellings = {choice.casefold(): choice for choice in choices}

        def matched(value: object) -> str:
            if (spelling := str(value).strip().casefold()) not in spellings:
                raise ValueError(f"“{value}” is not one of: {', '.join(choices)}")
            return spellings[spelling]

        if not choices:
            return given
        if isinstance(given, list | tuple):
            return tuple(dict.fromkeys(map(matched, given)))
        return matched(given)

    @model_validator(mode="after")
    def _can_be_stored(self) -> Self:
        if _UNSTORABLE.search(json.dumps(self.model_dump(), ensure_ascii=False)):
            raise ValueError("some text holds a character that cannot be stored")
        return self

    def in_words(self, name: str) -> str:
        value, choices = getattr(self, name), choices_of(type(self).model_fields[name])
        if isinstance(value, bool):
            return "Yes" if value else "No"
        values = value if isinstance(value, tuple) else (value,)
        words = [choices[each] if choices else str(each) for each in values if each is not None]
        return "; ".join(words) or "None"
