"""From asking for the reading room, with nothing cached, to four views painted, beside OHIF."""

from typing import Any

from benchmarks.harness import room
from benchmarks.harness.browser import chromium
from benchmarks.harness.timing import speed_up

_REPEATS = 5
# Presses Start the moment that it is offered, so that no loading hides behind the reader.
_START_AT_ONCE = f"""
window.painted = ({room.WHEN_PAINTED})();
new MutationObserver((_, observer) => {{
  const start = document.querySelector("#gate-action");
  if (start) observer.disconnect();
  start?.click();
}}).observe(document, {{ childList: true, subtree: true }});
"""


def measure() -> dict[str, Any]:
    seconds = []
    with room.signed_in_reader() as reader:
        for _ in range(_REPEATS):
            with chromium() as browser:
                page = room.new_page(browser, reader)
                page.add_init_script(_START_AT_ONCE)
                page.goto(room.ADDRESS, wait_until="commit")
                seconds.append(page.evaluate("window.painted") / 1000)
                page.keyboard.press("s")
                page.keyboard.press("1")
                with page.expect_response("**/answer/"):
                    page.keyboard.press("Enter")
    return speed_up(seconds, room.ohif_seconds("cold"), "OHIF")
