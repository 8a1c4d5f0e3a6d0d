"""A whole AUC analysis from a DataFrame, beside MRMCaov (found through `Rscript` on PATH)."""

import math
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness.timing import speed_up, timed
from evaluation import mrmc

READERS, CASES = 30, 2000
# Its fastest method is timed; its jackknife, which is our method, checks the answer.
_PEER = """
if (!requireNamespace("MRMCaov", quietly = TRUE)) quit()
library(MRMCaov)
d <- read.csv(commandArgs(TRUE)[1])
seconds <- replicate(3, system.time(summary(
  mrmc(empirical_auc(truth, rating), arm, reader, case, data = d, cov = unbiased)
))[["elapsed"]])
same <- summary(mrmc(empirical_auc(truth, rating), arm, reader, case, data = d, cov = jackknife))
cat(sprintf("%.15g", c(same$test_equality[["p-value"]], seconds)))
"""


def measure() -> dict[str, Any]:
    reads = _reads()
    analysis, ours = timed(lambda: mrmc.analyze(reads), repeats=20)
    p, peer = analysis.differences[0].test.p, _run_peer(reads)
    if peer and not math.isclose(peer[0], p or 0, rel_tol=1e-9):
        raise RuntimeError(f"MRMCaov gives p = {peer[0]}, and we give {p}.")
    return speed_up(ours, peer[1:], "MRMCaov", p=p)


def _reads() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    arm, reader, case = rng.permutation(np.indices((2, READERS, CASES)).reshape(3, -1), axis=1)
    truth = (case % 4 == 0).astype(int)
    suspicion = (
        truth * (1.5 + 0.02 * arm) + rng.normal(size=CASES)[case] + rng.normal(size=len(case))
    )
    return pd.DataFrame(
        {
            "reader": [f"reader-{each}" for each in reader],
            "arm": np.array(["unassisted", "assisted"])[arm],
            "case": [f"case-{each}" for each in case],
            "truth": truth,
            "rating": suspicion.round(4),
        }
    )


def _run_peer(reads: pd.DataFrame) -> list[float]:
    if not shutil.which("Rscript"):
        return []
    with tempfile.TemporaryDirectory() as folder:
        reads.to_csv(table := Path(folder, "reads.csv"), index=False)
        (script := Path(folder, "peer.R")).write_text(_PEER)
        output = subprocess.run(["Rscript", script, table], stdout=subprocess.PIPE, check=True)
    return [float(number) for number in output.stdout.split()]
