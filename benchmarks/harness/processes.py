"""The `readerstudy` command as a process."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

COMMAND = [sys.executable, "-m", "readerstudy"]
ROOT = Path(__file__).resolve().parents[2]
_SECONDS_TO_STOP = 15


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


def call_inside(home: Path, settings: dict[str, str], function: str, **arguments: Any) -> Any:
    """Call a function, by its dotted path, in a process that is set up on that install."""
    command = [sys.executable, "-m", "benchmarks.harness.inside", function, json.dumps(arguments)]
    variables = environment(home, **settings)
    return json.loads(subprocess.check_output(command, env=variables, cwd=ROOT))


def seed(home: Path, settings: dict[str, str], **sizes: Any) -> dict[str, Any]:
    return call_inside(home, settings, "benchmarks.harness.seeding.seed", **sizes)


@contextmanager
def running(
    home: Path, *arguments: object, command: Sequence[str] = COMMAND, **settings: str
) -> Iterator[subprocess.Popen[str]]:
    """A command that runs until the block ends, as a process group of its own."""
    with subprocess.Popen(
        [*command, *map(str, arguments)],
        env=environment(home, **settings),
        cwd=ROOT,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(_SECONDS_TO_STOP)
            except subprocess.TimeoutExpired:
                kill(process)


def kill(process: subprocess.Popen) -> None:
    """`kill -9`, with any children that it has forked."""
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def announcement(server: subprocess.Popen[str]) -> dict[str, Any]:
    """What a server that was started with `--json` prints once it is listening."""
    text = ""
    for line in server.stdout or ():
        text += line
        if line == "}\n":
            break
    return json.loads(text)


@contextmanager
def serving(home: Path, command: str = "serve", **settings: str) -> Iterator[dict[str, Any]]:
    """Run `serve`, `web` or `demo` on a free port, and yield what it announces."""
    with running(home, command, "--port", 0, "--json", command=COMMAND, **settings) as server:
        yield announcement(server)
