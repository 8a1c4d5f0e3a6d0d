"""The `readerstudy` command as a process."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

COMMAND = [sys.executable, "-m", "readerstudy"]


def environment(home: Path, **settings: str) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if "READERSTUDY_" not in name}
    return inherited | settings | {"READERSTUDY_HOME": str(home)}


def run(home: Path, *arguments: object, **settings: str) -> subprocess.CompletedProcess[str]:
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(
        command, env=environment(home, **settings), capture_output=True, text=True
    )


def run_json(home: Path, *arguments: object, **settings: str) -> dict[str, Any]:
    finished = run(home, *arguments, "--json", **settings)
    if finished.returncode:
        raise RuntimeError(finished.stderr)
    return json.loads(finished.stdout)


@contextmanager
def serving(home: Path, command: str = "serve", **settings: str) -> Iterator[dict[str, Any]]:
    """Run `serve` or `demo` on a free port, and yield what it announces."""
    arguments = [*COMMAND, command, "--port", "0", "--json"]
    with subprocess.Popen(
        arguments, env=environment(home, **settings), stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            announcement = ""
            for line in server.stdout or ():
                announcement += line
                if line == "}\n":
                    break
            yield json.loads(announcement)
        finally:
            server.terminate()
