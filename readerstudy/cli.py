"""The `readerstudy` command."""

import os
import sys
import tempfile
from pathlib import Path

from django.conf import settings
from django.core.management import execute_from_command_line


def home_folder() -> Path:
    return Path(os.environ.get("READERSTUDY_HOME") or "~/.readerstudy").expanduser().resolve()


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "readerstudy.settings"
    # Spinning threads make torch several times slower when it shares cores with anything else.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    if sys.argv[1:2] == ["demo"]:
        _switch_to_demo_folder()
    tempfile.tempdir = str(settings.FILE_UPLOAD_TEMP_DIR)
    execute_from_command_line(["readerstudy", *sys.argv[1:]])


def _switch_to_demo_folder() -> None:
    """Done before settings load, so that demo accounts cannot reach a real database."""
    demo_home = home_folder() / "demo"
    for name in [name for name in os.environ if name.startswith("READERSTUDY_")]:
        del os.environ[name]
    os.environ["READERSTUDY_HOME"] = str(demo_home)
