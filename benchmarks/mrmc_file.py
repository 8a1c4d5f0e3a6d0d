"""`readerstudy analyze` on a million reads, beside a process that only loads them with pandas."""

import math
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.harness.mrmc_peer import simulated_reads
from benchmarks.harness.processes import run_json
from benchmarks.harness.timing import speed_up, timed
from evaluation import mrmc

READERS, CASES = 50, 10_000
_LOAD = "import sys, pandas; pandas.read_csv(sys.argv[1])"


def measure() -> dict[str, Any]:
    reads = simulated_reads(READERS, CASES)
    with tempfile.TemporaryDirectory() as folder:
        reads.to_csv(table := Path(folder, "reads.csv"), index=False)
        result, ours = timed(lambda: run_json(Path(folder), "analyze", table), repeats=5)
        _, theirs = timed(
            lambda: subprocess.run([sys.executable, "-c", _LOAD, table], check=True), repeats=5
        )
    from_frame = mrmc.analyze(reads).differences[0].test.se
    if not math.isclose(result["differences"][0]["se"], from_frame or 0):
        raise RuntimeError("The file and the DataFrame give different results.")
    row = speed_up(ours, theirs, "pandas.read_csv")
    return row | {"value": 1 / row["value"], "unit": "× the baseline’s time"}
