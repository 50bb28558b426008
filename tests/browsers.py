"""A real browser for the tests of pages: the Chromium on PATH, driven by Playwright."""

import os
import shutil

import pytest

NAMES = ("chromium", "chromium-browser", "google-chrome")
# Without these, Chromium calls its maker's servers at every start.
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def browser():
    """One a module: Playwright runs an event loop in this thread, which would break `asyncio.run` later."""
    executable = next(filter(None, map(shutil.which, NAMES)), None)
    if not executable:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Install chromium, and put it on PATH.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=FLAGS)


@pytest.fixture
def page(browser):
    """A new tab. An error in a script or on the console, such as a policy violation, fails the test."""
    errors = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.on("weberror", lambda error: errors.append(str(error.error)))
        context.on("console", lambda message: message.type == "error" and errors.append(message.text))
        yield context.new_page()
    assert errors == []
