"""Reading `READERSTUDY_…` variables strictly. No message quotes a value, which may be a secret."""

import os
from difflib import get_close_matches
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

PREFIX = "READERSTUDY_"
NAMES = (
    "HOME", "URL", "PROXIES", "IDLE_MINUTES", "SECRET_KEY", "PSEUDONYM_KEY", "LOG_LEVEL",
    "DATABASE_URL", "BROKER_URL", "IMPORT_ROOT", "WEIGHTS", "EMAIL_URL", "EMAIL_FROM",
    "S3_BUCKET", "S3_URL", "S3_REGION", "S3_KEY_ID", "S3_SECRET",
    "OIDC_URL", "OIDC_NAME", "OIDC_CLIENT_ID", "OIDC_SECRET",
)  # fmt: skip


def refuse(name: str, problem: str) -> NoReturn:
    raise ImproperlyConfigured(f"{PREFIX}{name} {problem}.")


def refuse_unknown() -> None:
    """A misspelt database variable would otherwise start an empty site."""
    known = {*NAMES, *(f"{name}_FILE" for name in NAMES if name != "HOME")}
    for name in (each.removeprefix(PREFIX) for each in os.environ if each.startswith(PREFIX)):
        if name not in known:
            similar = "".join(f", but {PREFIX}{n} is" for n in get_close_matches(name, NAMES, 1))
            refuse(name, f"is not a setting{similar}")


def text(name: str, needed_by: str = "") -> str:
    """The variable, or the contents of the file that `NAME_FILE` names. Empty if it is unset."""
    value = os.environ.get(PREFIX + name, "").strip()
    if file := os.environ.get(f"{PREFIX}{name}_FILE"):
        if value:
            refuse(name, f"and {PREFIX}{name}_FILE are both set")
        try:
            value = Path(file).read_text().strip()
        except (OSError, UnicodeError):
            refuse(f"{name}_FILE", "must name a readable text file")
        if not value:
            refuse(f"{name}_FILE", "names an empty file")
    if needed_by and not value:
        refuse(name, f"must be set when {PREFIX}{needed_by} is")
    return value


def number(name: str, default: int, least: int, most: int) -> int:
    value = text(name) or str(default)
    if not (value.isdecimal() and len(value) < 10 and least <= int(value) <= most):
        refuse(name, f"must be a whole number from {least} to {most:,}")
    return int(value)


def choice(name: str, *options: str) -> str:
    """The first option is the default."""
    if (value := text(name).lower() or options[0]) not in options:
        refuse(name, f"must be one of {', '.join(options)}")
    return value


def address(name: str, *schemes: str, needs_host: bool = True) -> str:
    if not (value := text(name)):
        return ""
    try:
        parts = urlsplit(value)
        is_valid = (
            parts.scheme in schemes and parts.port != 0 and (parts.hostname or not needs_host)
        )
    except ValueError:
        is_valid = False
    if not is_valid or "://" not in value or len(value.split()) > 1:
        starts = " or ".join(f"{scheme}://" for scheme in schemes)
        refuse(name, f"must be an address that starts with {starts}")
    return parts.scheme + value[len(parts.scheme) :]


def site_address(name: str) -> str:
    """As a browser gives it in `Origin`."""
    parts = urlsplit(address(name, "https", "http").rstrip("/").lower())
    if parts.path or parts.query or parts.fragment or parts.username:
        refuse(name, "must be a host with no path, such as https://study.example")
    return parts.geturl().removesuffix(":443" if parts.scheme == "https" else ":80")
