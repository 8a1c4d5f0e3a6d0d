import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.harness.client import PASSWORD

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def sign_in(page, username):
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")


def start_reading(page):
    page.locator("#gate-action").click()
    expect(page.locator("#gate")).to_be_hidden()


def expect_case(page, position):
    expect(page.locator("#progress")).to_contain_text(f"Case {position} of")
    expect(page.locator("#gate")).to_be_hidden()


def answer(page, key):
    page.keyboard.press(key)
    page.keyboard.press("Enter")


def on_screen(page, selector="#stage"):
    """Red, green and blue of what the reader sees, once the next frame is drawn."""
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    shot = page.locator(selector).first.screenshot()
    return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB")).astype(int)


def has_colour(page):
    between_the_labels_and_notices = on_screen(page)[40:-50]
    return bool(np.ptp(between_the_labels_and_notices, axis=2).any())


def expect_accessible(page):
    if not AXE.exists():
        pytest.skip("axe-core is missing: run `make lint` once.")
    page.evaluate(AXE.read_text())
    found = page.evaluate("axe.run().then((result) => result.violations)")
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == []
