"""From sending an answer to the next case's four views painted, beside OHIF with Orthanc.

`OHIF_COMMAND` runs the peer. It must print a JSON line per measurement, with `open` ("cold" or
"next") and `ms`.
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.harness import large_study
from benchmarks.harness.browser import chromium
from benchmarks.harness.client import PASSWORD
from benchmarks.harness.processes import serving
from benchmarks.harness.timing import speed_up

_NETWORK = {
    "offline": False,
    "latency": 20,
    "downloadThroughput": 12.5e6,
    "uploadThroughput": 12.5e6,
}
_READING_MS = 10_000
# Painted: four new canvases read back with tissue, at their final detail, and a frame has begun.
_TIME_ANSWER = """() => new Promise((resolve) => {
  const stage = document.querySelector("#stage");
  const hasTissue = (canvas) => canvas.getContext("2d")
    .getImageData(0, canvas.height >> 1, canvas.width, 1)
    .data.some((x, i) => i % 4 === 1 && x > 40);
  const observer = new MutationObserver(() => {
    const painted = [...stage.querySelectorAll("canvas")].filter(hasTissue);
    if (painted.length < 4 || stage.textContent.includes("loading")) return;
    observer.disconnect();
    requestAnimationFrame(() => resolve(performance.now() - start));
  });
  observer.observe(stage, { childList: true, subtree: true });
  const start = performance.now();
  document.querySelector("#submit").click();
})"""


def measure() -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        large_study.import_exams(home, Path(scratch))
        with serving(home) as server:
            large_study.launch_study(server["url"])
            ours = _read_cases(server["url"])
    return speed_up(ours, _run_peer(), "OHIF")


def _read_cases(address: str) -> list[float]:
    with chromium() as browser:
        page = browser.new_page(base_url=address, viewport={"width": 1920, "height": 1080})
        network = page.context.new_cdp_session(page)
        network.send("Network.enable", {"maxTotalBufferSize": 1, "maxResourceBufferSize": 1})
        network.send("Network.emulateNetworkConditions", _NETWORK)
        page.goto(f"{large_study.STUDY}read/")
        page.get_by_label("Username").fill("reader")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.locator("#gate-action").click()
        seconds = []
        for _ in range(large_study.CASES - 1):
            page.wait_for_timeout(_READING_MS)
            page.keyboard.press("1")
            seconds.append(page.evaluate(_TIME_ANSWER) / 1000)
        return seconds


def _run_peer() -> list[float]:
    if not (command := os.environ.get("OHIF_COMMAND")):
        return []
    output = subprocess.run(command, shell=True, stdout=subprocess.PIPE, check=True).stdout
    rows = map(json.loads, output.splitlines())
    return [row["ms"] / 1000 for row in rows if row["open"] == "next"]
