"""A whole AUC analysis from a DataFrame, beside the fastest method of MRMCaov."""

from functools import partial
from statistics import median
from typing import Any

from benchmarks.harness.mrmc_peer import peer_seconds, simulated_reads
from benchmarks.harness.timing import speed_up, timed
from evaluation import mrmc

READERS, CASES = 30, 2000
_OTHER_METHODS = (("or", "delong"), ("or", "unbiased"), ("dbm", "jackknife"), ("ustat", "unbiased"))


def measure() -> dict[str, Any]:
    reads = simulated_reads(READERS, CASES)
    _, ours = timed(lambda: mrmc.analyze(reads), repeats=20)
    others = {
        f"{method} {covariance}": median(
            timed(partial(mrmc.analyze, reads, method=method, covariance=covariance), repeats=3)[1]
        )
        for method, covariance in _OTHER_METHODS
    }
    return speed_up(ours, peer_seconds(reads, "unbiased"), "MRMCaov", other_methods_seconds=others)
