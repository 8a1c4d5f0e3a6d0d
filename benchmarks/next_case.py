"""From sending an answer to the next case's four views painted, beside OHIF with Orthanc."""

from typing import Any

from benchmarks.harness import large_study, room
from benchmarks.harness.browser import chromium
from benchmarks.harness.timing import speed_up

_READING_MS = 10_000
_TIME_ANSWER = f"""async () => {{
  const painted = ({room.WHEN_PAINTED})();
  const start = performance.now();
  document.querySelector("#submit").click();
  return await painted - start;
}}"""


def measure() -> dict[str, Any]:
    seconds = []
    with room.signed_in_reader() as reader, chromium() as browser:
        page = room.new_page(browser, reader)
        page.goto(room.ADDRESS)
        page.locator("#gate-action").click()
        for _ in range(large_study.CASES - 1):
            page.wait_for_timeout(_READING_MS)
            page.keyboard.press("1")
            seconds.append(page.evaluate(_TIME_ANSWER) / 1000)
    return speed_up(seconds, room.ohif_seconds("next"), "OHIF")
