"""Frames a second while panning two linked panes of 2048 × 2560, with no GPU."""

from typing import Any

from benchmarks.harness import room
from benchmarks.harness.browser import chromium

_WIDTH, _HEIGHT = 2 * 2048 + 2, 2560
# One move a frame, round a circle, at 1,200 pixels a second whatever the frame rate.
_PAN = """async () => {
  const pane = document.querySelector(".pane:not([hidden])");
  const send = (type, angle) => pane.dispatchEvent(new PointerEvent(type, {
    bubbles: true, buttons: 1,
    clientX: 1000 + 400 * Math.sin(angle), clientY: 1000 + 400 * Math.cos(angle),
  }));
  send("pointerdown", 0);
  const frames = [await new Promise(requestAnimationFrame)];
  while (frames.at(-1) - frames[0] < 5000) {
    send("pointermove", (frames.at(-1) - frames[0]) * 1.2 / 400);
    frames.push(await new Promise(requestAnimationFrame));
  }
  send("pointerup", 0);
  return 1000 * (frames.length - 1) / (frames.at(-1) - frames[0]);
}"""


def measure() -> dict[str, Any]:
    with room.signed_in_reader() as reader, chromium() as browser:
        page = room.new_page(browser, reader, _WIDTH, _HEIGHT)
        page.goto(room.ADDRESS)
        page.locator("#gate-action").click()
        page.locator(".pane").first.wait_for()
        bars = _HEIGHT - page.evaluate("document.querySelector('#stage').clientHeight")
        page.set_viewport_size({"width": _WIDTH, "height": _HEIGHT + bars})
        page.keyboard.press("l")
        page.wait_for_load_state("networkidle")
        page.wait_for_timeout(10_000)
        rates = {"fitted": page.evaluate(_PAN)}
        page.keyboard.press("r")
        page.keyboard.press("l")
        page.keyboard.press("z")
        rates["1:1"] = page.evaluate(_PAN)
    return {"value": min(rates.values()), "unit": "frames a second", "by_zoom": rates}
