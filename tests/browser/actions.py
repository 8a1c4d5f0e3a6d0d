import io

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from benchmarks.harness.client import PASSWORD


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
