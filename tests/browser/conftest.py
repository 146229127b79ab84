"""A real Chromium. SCREENSHOTS names a folder to keep pictures of the pages in."""

import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.browsing import DESKTOP, KEY
from tests.support.servers import service

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: Playwright's event loop would be in the async tests' way."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails on a script's error, a blocked resource or another host."""
    faults, asked = [], []

    def visit(url, device=DESKTOP):
        context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], **device)
        page = contexts.enter_context(context).new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda m: "Content Security Policy" in m.text and faults.append(m.text))
        page.on("request", lambda request: asked.append(request.url.removeprefix("blob:")))
        page.goto(url)
        return page

    with ExitStack() as contexts:
        yield visit
    assert not faults
    assert all(each.startswith(("http://127.0.0.1:", "data:")) for each in asked)


@pytest.fixture(scope="package")
def keyed_server():
    with service(api_keys=KEY) as running:
        yield running


@pytest.fixture
def shoot():
    def shoot(page, name):
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}-{page.viewport_size['width']}.png")

    return shoot
