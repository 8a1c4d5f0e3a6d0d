"""Simulated reads, and MRMCaov (found through `Rscript` on PATH) to analyse them."""

import math
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from evaluation import mrmc

_PEER = """
if (!requireNamespace("MRMCaov", quietly = TRUE)) quit()
library(MRMCaov)
d <- read.csv(commandArgs(TRUE)[1])
seconds <- numeric(3)
for (run in 1:3) seconds[run] <- system.time(
  result <- summary(mrmc(empirical_auc(truth, rating), arm, reader, case, data = d, cov = %s))
)[["elapsed"]]
cat(sprintf("%%.15g", c(result$test_equality[["p-value"]], seconds)))
"""


def simulated_reads(readers: int, cases: int) -> pd.DataFrame:
    """Fully crossed, in random order, with text identifiers and continuous ratings."""
    rng = np.random.default_rng(0)
    arm, reader, case = rng.permutation(np.indices((2, readers, cases)).reshape(3, -1), axis=1)
    truth = (case % 4 == 0).astype(int)
    suspicion = (
        truth * (1.5 + 0.02 * arm) + rng.normal(size=cases)[case] + rng.normal(size=len(case))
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


def peer_seconds(reads: pd.DataFrame, covariance: str) -> list[float]:
    """Time MRMCaov, and check that it agrees with us. Empty if it is not installed."""
    if not shutil.which("Rscript"):
        return []
    with tempfile.TemporaryDirectory() as folder:
        reads.to_csv(table := Path(folder, "reads.csv"), index=False)
        (script := Path(folder, "peer.R")).write_text(_PEER % covariance)
        output = subprocess.run(["Rscript", script, table], stdout=subprocess.PIPE, check=True)
    numbers = [float(number) for number in output.stdout.split()]
    ours = mrmc.analyze(reads, covariance=covariance.lower()).differences[0].test.p
    if numbers and not math.isclose(numbers[0], ours or 0, rel_tol=1e-8):
        raise RuntimeError(f"MRMCaov gives p = {numbers[0]}, and we give {ours}.")
    return numbers[1:]
