"""The `readerstudy` command."""

import io
import os
import sys
import tempfile
import warnings
from importlib import import_module
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

COMMANDS = {
    "Start": {"demo": "Try it on phantoms", "serve": "Run the web server and the workers"},
    "Images": {
        "import_images": "Import a folder, archive or sheet",
        "render": "Write one image as a reader first sees it",
    },
    "Models": {
        "train": "Train a model",
        "predict": "Predict on a dataset",
        "benchmark": "Compare models",
        "import_predictions": "Make a model of another AI’s output",
        "export_model": "Write a model as a folder",
        "import_model": "Add a model from a folder",
        "clear_training_cache": "Free the space of prepared images",
    },
    "Results": {
        "export": "Write a study’s report and data",
        "analyze": "MRMC analysis of a ratings file",
        "power": "Power and sample size",
        "convert": "Write ratings for iMRMC, MRMCaov or RJafroc",
        "ueq": "UEQ analysis of a response file",
    },
    "Servers": {
        "web": "Run the web server alone",
        "worker": "Run a worker",
        "scheduler": "Run the periodic work",
        "backup": "Copy everything, while reading goes on",
        "restore": "Bring a backup up",
        "verify": "Check fingerprints and stored files",
    },
}
"""Listed here so that help needs neither a data folder nor every command's imports."""
_NEED_NO_SITE = ("analyze", "convert", "power", "ueq")


def home_folder() -> Path:
    return Path(os.environ.get("READERSTUDY_HOME") or "~/.readerstudy").expanduser().resolve()


def main() -> None:
    # Names and typographic marks must not end a command that runs under an ASCII locale.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if sys.argv[1:] in ([], ["-h"], ["--help"], ["help"]):
        sys.stdout.write(_help())
        return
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


def _help() -> str:
    lines = ["usage: readerstudy COMMAND [--help] [--json]"]
    for group, commands in COMMANDS.items():
        lines += ["", group, *(f"  {name:22}{does}" for name, does in commands.items())]
    return "\n".join([*lines, "", "`readerstudy help --commands` adds Django’s own.", ""])


def _switch_to_demo_folder() -> None:
    """Done before settings load, so that demo accounts cannot reach a real database."""
    demo_home = home_folder() / "demo"
    for name in [name for name in os.environ if name.startswith("READERSTUDY_")]:
        del os.environ[name]
    os.environ["READERSTUDY_HOME"] = str(demo_home)
