"""Protocols as TOML: a table for each section."""

import tomllib
from typing import Any

import tomli_w
from pydantic import ValidationError

from evaluation.errors import InputError
from evaluation.resources import read_fixture
from readerstudy.studies.protocol import SECTIONS, TITLES, Protocol

MAX_FILE_BYTES = 2**20
PRESETS = {
    "crossover": "Reference crossover: 240 exams, for 14 readers",
    "bina": "The BINA study, exactly: 40 breasts in a fixed order, half of them assisted",
    "bina-corrected": "The BINA study with its flaws corrected: the same strata in a crossover",
}


def as_toml(protocol: Protocol) -> str:
    values = protocol.model_dump(mode="json", exclude_none=True)
    tables = {
        table: {name: values[name] for name in section.model_fields if name in values}
        for table, section in SECTIONS.items()
    }
    return tomli_w.dumps(tables, multiline_strings=True)


def described(protocol: Protocol) -> dict[str, list[tuple[str, str]]]:
    """Every setting in words, under its section's title."""
    sizes = zip(protocol.strata, protocol.counts, strict=True)
    strata = "\n".join(f"{stratum}: {count}" for stratum, count in sizes) or "None"
    return {
        TITLES[table]: [
            (field.title or name, strata if name == "strata" else protocol.in_words(name))
            for name, field in section.model_fields.items()
        ]
        for table, section in SECTIONS.items()
    }


def read_settings(data: bytes) -> dict[str, Any]:
    """The settings that a protocol file gives, checked. It may leave any out."""
    if len(data) > MAX_FILE_BYTES:
        raise InputError("A protocol file has at most 1 MB.")
    try:
        return _settings(tomllib.loads(data.decode("utf-8-sig")))
    except UnicodeDecodeError:
        raise InputError("Save the protocol file as UTF-8 text.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"The protocol file is not valid TOML: {error}.") from None


def preset_settings(name: str) -> dict[str, Any]:
    return _settings(read_fixture(f"protocols/{name}"))


def _settings(tables: dict[str, Any]) -> dict[str, Any]:
    if not tables:
        raise InputError("The protocol file holds no settings.")
    settings: dict[str, Any] = {}
    for table, values in tables.items():
        if table not in SECTIONS or not isinstance(values, dict):
            raise InputError(f"“{table}” is not one of a protocol’s tables: {', '.join(SECTIONS)}.")
        try:
            section = SECTIONS[table].model_validate(values)
        except ValidationError as error:
            raise InputError(f"In [{table}], {explain(error)}") from None
        settings |= {name: getattr(section, name) for name in values}
    return settings


def explain(error: ValidationError) -> str:
    """The first problem, with lists counted from 1."""
    problem = error.errors()[0]
    place = " ".join(str(part + 1) if isinstance(part, int) else part for part in problem["loc"])
    text = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        text = "there is no such setting"
    return f"{place}: {text}." if place else f"{text}."
