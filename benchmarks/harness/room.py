"""The reading room on full-size exams, and the same measurements of OHIF with Orthanc.

`OHIF_COMMAND` runs the peer. It must print a JSON line per measurement, with `open` ("cold" or
"next") and `ms`.
"""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page

from benchmarks.harness import large_study
from benchmarks.harness.client import Client
from benchmarks.harness.processes import serving

ADDRESS = f"{large_study.STUDY}read/"
_NETWORK = {
    "offline": False,
    "latency": 20,
    "downloadThroughput": 12.5e6,
    "uploadThroughput": 12.5e6,
}
# Painted: four new canvases read back with tissue, at their final detail, and a frame has begun.
WHEN_PAINTED = """() => new Promise((resolve) => {
  const hasTissue = (canvas) => canvas.getContext("2d")
    .getImageData(0, canvas.height >> 1, canvas.width, 1)
    .data.some((x, i) => i % 4 === 1 && x > 40);
  const observer = new MutationObserver((changes) => {
    const stage = document.querySelector("#stage");
    if (!changes.some(({ target }) => stage?.contains(target))) return;
    const painted = [...stage.querySelectorAll("canvas")].filter(hasTissue);
    if (painted.length < 4 || stage.textContent.includes("loading")) return;
    observer.disconnect();
    requestAnimationFrame(() => resolve(performance.now()));
  });
  observer.observe(document, { childList: true, subtree: true });
})"""


@contextmanager
def signed_in_reader() -> Iterator[Client]:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        large_study.import_exams(home, Path(scratch))
        with serving(home) as server:
            yield large_study.launch_study(server["url"])


def new_page(browser: Browser, reader: Client, width: int = 1920, height: int = 1080) -> Page:
    """With nothing cached, on a network of 100 Mbit/s and 20 ms."""
    page = browser.new_page(base_url=reader.address, viewport={"width": width, "height": height})
    cookies: Any = [
        {"name": name, "value": value, "url": reader.address}
        for name, value in reader.session.cookies.items()
    ]
    page.context.add_cookies(cookies)
    network = page.context.new_cdp_session(page)
    network.send("Network.enable", {"maxTotalBufferSize": 1, "maxResourceBufferSize": 1})
    network.send("Network.emulateNetworkConditions", _NETWORK)
    return page


def ohif_seconds(kind: str) -> list[float]:
    return [row["ms"] / 1000 for row in _ohif_rows() if row["open"] == kind]


@cache
def _ohif_rows() -> list[dict[str, Any]]:
    if not (command := os.environ.get("OHIF_COMMAND")):
        return []
    output = subprocess.run(command, shell=True, stdout=subprocess.PIPE, check=True).stdout
    return list(map(json.loads, output.splitlines()))
