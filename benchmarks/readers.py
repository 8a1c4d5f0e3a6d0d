"""Many readers at once, each fetching, opening and answering a case every five seconds."""

import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import requests

from benchmarks.harness.client import Client
from benchmarks.harness.processes import seed, serving
from benchmarks.harness.services import NotInstalledError, Postgres

PACE_SECONDS = 5
CASES = 240
_STEPS = ("open", "answer")
_LEVEL = 2
_WARM_UP_ROUNDS, _ROUNDS, _ROUNDS_ALONE = 2, 10, 10


def measure() -> dict[str, Any]:
    """`value` is the worse of the two steps' ratios on PostgreSQL, or None after any error."""
    sqlite = compare({}, "serve", readers=20)
    try:
        with Postgres() as postgres:
            main = compare(postgres.new_database(), "web", readers=100)
    except NotInstalledError as missing:
        main = {"value": None, "reason": str(missing)}
    return main | {"unit": "× the p95 of one reader", "sqlite": sqlite}


def compare(settings: dict[str, str], command: str, readers: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        sizes = {"exams": 2 * CASES, "readers": readers, "cases": CASES}
        # With a washout, since each request must then check it.
        keys = seed(home, settings, **sizes, states=["open"], washout_days=28)
        with serving(home, command, **settings) as server:
            clients = [Client.resuming(server["url"], key) for key in keys["readers"]]
            _load(clients, _WARM_UP_ROUNDS)
            alone, together = _load(clients[:1], _ROUNDS_ALONE), _load(clients, _ROUNDS)
    if errors := alone["errors"] + together["errors"]:
        return {"value": None, "readers": readers, "errors": errors}
    ratios = {step: together[step]["p95_ms"] / alone[step]["p95_ms"] for step in _STEPS}
    return {
        "value": max(ratios.values()),
        "readers": readers,
        "ratios": ratios,
        "alone": alone,
        "together": together,
    }


def _load(clients: list[Client], rounds: int) -> dict[str, Any]:
    seconds: dict[str, list[float]] = {step: [] for step in _STEPS}
    errors: list[str] = []

    def timed(step: str, client: Client, path: str, **body: Any) -> Any:
        start = time.perf_counter()
        reply = client.call(f"{path}{step}/", **body)
        seconds[step].append(time.perf_counter() - start)
        return reply

    def read(client: Client, start: float) -> None:
        try:
            time.sleep(max(0, start - time.monotonic()))
            worklist = client.get("/api/studies/1/worklist/").json()
            for number in range(rounds):
                time.sleep(max(0, start + number * PACE_SECONDS - time.monotonic()))
                case = worklist["upcoming"][0]
                for image in case["images"]:
                    client.get(image["levels"][_LEVEL])
                timed("open", client, case["url"])
                reply = timed("answer", client, case["url"], answer={"birads": "2"}, key="key")
                worklist = reply["worklist"]
        except requests.RequestException as error:
            errors.append(str(error))

    rng, now = random.Random(0), time.monotonic()
    with ThreadPoolExecutor(len(clients)) as pool:
        list(pool.map(read, clients, [now + rng.uniform(0, PACE_SECONDS) for _ in clients]))
    summary = {
        step: {
            "count": len(times),
            "median_ms": 1000 * float(np.median(times)),
            "p95_ms": 1000 * float(np.quantile(times, 0.95)),
        }
        for step, times in seconds.items()
        if times
    }
    return summary | {"errors": errors}
