"""The `readerstudy` command."""

import os
import sys
import tempfile
import warnings
from importlib import import_module
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

_NEED_NO_SITE = ("analyze", "convert", "power", "ueq")


def home_folder() -> Path:
    return Path(os.environ.get("READERSTUDY_HOME") or "~/.readerstudy").expanduser().resolve()


def main() -> None:
    if (name := "".join(sys.argv[1:2])) in _NEED_NO_SITE:
        # Setting up the site would take longer than most analyses, and create a home folder.
        module = import_module(f"readerstudy.operations.management.commands.{name}")
        module.Command().run_from_argv(["readerstudy", *sys.argv[1:]])
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "readerstudy.settings"
    # Spinning threads make torch several times slower when it shares cores with anything else.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    if sys.argv[1:2] == ["demo"]:
        _switch_to_demo_folder()
    # Whatever we write, SQLite's own files included, is for this user alone.
    os.umask(0o077)
    # Its warnings quote header values.
    warnings.filterwarnings("ignore", module="pydicom")
    try:
        tempfile.tempdir = str(settings.FILE_UPLOAD_TEMP_DIR)
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    execute_from_command_line(["readerstudy", *sys.argv[1:]])


def _switch_to_demo_folder() -> None:
    """Done before settings load, so that demo accounts cannot reach a real database."""
    demo_home = home_folder() / "demo"
    for name in [name for name in os.environ if name.startswith("READERSTUDY_")]:
        del os.environ[name]
    os.environ["READERSTUDY_HOME"] = str(demo_home)
