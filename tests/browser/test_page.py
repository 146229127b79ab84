"""The pages in a real Chromium. SCREENSHOTS names a folder to keep pictures of them in."""

import json
import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.pictures import saved, sign
from tests.support.servers import service

SIGN = {"name": "<img src=x>.png", "mimeType": "image/png", "buffer": saved(sign())}
DESKTOP = {"viewport": {"width": 1200, "height": 750}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
HAND_OVER = """([kind, bytes]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(bytes)], "sign.png", {type: "image/png"}));
    document.dispatchEvent(kind === "drop" ? new DragEvent(kind, {dataTransfer: data})
                                           : new ClipboardEvent(kind, {clipboardData: data}));
}"""
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def visit():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium on the PATH")

    @contextmanager
    def visit(url, device=DESKTOP):
        context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], **device)
        page, faults, asked = context.new_page(), [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: asked.append(request.url.removeprefix("blob:")))
        page.goto(url)
        yield page
        context.close()
        assert not faults
        assert all(each.startswith(("http://127.0.0.1:", "data:")) for each in asked)

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield visit


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_choosing_filtering_copying_and_the_three_views(visit, server, device, tmp_path):
    def shoot(name):
        folder = os.environ.get("SCREENSHOTS", tmp_path)
        page.screenshot(path=f"{folder}/{name}-{device['viewport']['width']}.png")

    with visit(server.url, device) as page:
        page.set_input_files("#camera" if device is PHONE else "#file", SIGN)
        expect(page.locator("#picture text")).to_have_text(["HOTEL", "Market"])
        expect(page.locator("#status")).to_contain_text("<img src=x>.png: 2 words")
        assert page.evaluate("document.documentElement.scrollWidth") <= device["viewport"]["width"]
        shoot("words")
        page.click("#copy-text")
        assert page.evaluate("navigator.clipboard.readText()") == "HOTEL\nMarket"
        page.click("#copy-json")
        assert len(json.loads(page.evaluate("navigator.clipboard.readText()"))["words"]) == 2
        page.fill("#threshold", "1")
        expect(page.locator("#picture polygon")).to_have_count(0)
        page.select_option("#view", "heatmap")
        expect(page.locator("#picture .heat")).to_be_visible()
        shoot("heat")
        page.select_option("#view", "proposals")
        expect(page.locator("#picture .proposal")).to_have_count(30)
        shoot("proposals")


@pytest.mark.parametrize("kind", ["drop", "paste"])
def test_dropping_and_pasting(visit, server, kind):
    with visit(server.url) as page:
        page.evaluate(HAND_OVER, [kind, list(SIGN["buffer"])])
        expect(page.locator("#text")).to_have_text("HOTEL Market")


def test_a_refusal_is_shown_and_a_format_that_the_browser_lacks_is_still_read(visit, server):
    with visit(server.url) as page:
        page.set_input_files("#file", SIGN | {"buffer": b"%PDF-1.7"})
        expect(page.locator("#status.error")).to_contain_text("PDF")
        page.set_input_files("#file", SIGN | {"buffer": saved(sign(), "HEIF")})
        expect(page.locator("#text")).to_have_text("HOTEL Market")
        expect(page.locator("#no-preview")).to_be_visible()


def test_the_page_asks_for_a_key_when_one_is_needed(visit):
    with service(api_keys="secret") as server, visit(server.url) as page:
        page.set_input_files("#file", SIGN)
        page.fill("#key", "secret")
        page.press("#key", "Enter")
        expect(page.locator("#text")).to_have_text("HOTEL Market")


def test_the_openapi_page_works_offline(visit, server):
    with visit(server.url + "/docs") as page:
        expect(page.get_by_text("Find and read the words in an image")).to_be_visible()
