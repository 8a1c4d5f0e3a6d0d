"""Where `fixtures/` and `templates/` are: inside a wheel, or at the top of a checkout."""

import tomllib
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).resolve().parent
RESOURCES = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent


def read_fixture(name: str) -> dict[str, Any]:
    return tomllib.loads((RESOURCES / "fixtures" / f"{name}.toml").read_text(encoding="utf-8"))
