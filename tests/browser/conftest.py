import pytest
from playwright.sync_api import expect

from benchmarks.harness.browser import CHROMIUM, chromium
from tests.browser.actions import sign_in
from tests.factories import member


@pytest.fixture
def browser(monkeypatch):
    if not CHROMIUM:
        pytest.skip("Chromium is not on PATH.")
    # Playwright runs an event loop in this thread, which Django would take for async code.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
    with chromium() as browser:
        yield browser


@pytest.fixture
def new_page(browser):
    """Opens a separate session. A script error or a blocked resource in any fails the test."""
    problems = []

    def open_page(address, **options):
        options = {"viewport": {"width": 1280, "height": 800}} | options
        page = browser.new_context(base_url=address, **options).new_page()
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on(
            "console", lambda line: "Security Policy" in line.text and problems.append(line.text)
        )
        return page

    yield open_page
    assert problems == []


@pytest.fixture
def enter_room(live_server, new_page):
    def enter(study, **options):
        page = new_page(live_server.url, **options)
        page.goto(f"/studies/{study.pk}/read/")
        sign_in(page, member(study).user.username)
        expect(page.locator("#gate-action")).to_be_visible()
        return page

    return enter
