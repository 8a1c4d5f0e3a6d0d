"""Power from 2,000 simulated studies, beside one jackknife analysis of that size by MRMCaov."""

from typing import Any

from benchmarks.harness.mrmc_peer import peer_seconds, simulated_reads
from benchmarks.harness.timing import speed_up, timed
from evaluation import mrmc

READERS, CASES, STUDIES = 14, 240, 2000


def measure() -> dict[str, Any]:
    reads = simulated_reads(READERS, CASES)
    result, ours = timed(lambda: mrmc.simulate_power(reads, studies=STUDIES), repeats=5)
    row = speed_up(ours, peer_seconds(reads, "jackknife"), "MRMCaov", power=result.power)
    return row | {"value": row["value"] and 1 / row["value"], "unit": "× the baseline’s time"}
