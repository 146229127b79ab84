"""What the tests in Chromium share."""

import os
import re
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.pictures import saved, sign

KEY = "s3cret-key"
DESKTOP = {"viewport": {"width": 1280, "height": 720}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
on_both_devices = pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])


def upload(data=None, name="sign.png"):
    data = saved(sign()) if data is None else data
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def read(page, file=None):
    """Choose a file, and wait for its result."""
    file = file or upload()
    with page.expect_response("**/detect"):
        page.set_input_files("#file", file)
    expect(page.locator("#status")).to_have_text(re.compile(rf"{re.escape(file['name'])}: \d"))


def give_key(page, key):
    page.fill("#key", key)
    page.press("#key", "Enter")


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")


def copied(page, tab):
    page.get_by_role("tab", name=tab).click()
    page.evaluate("navigator.clipboard.writeText('')")
    page.click("#copy")
    expect(page.locator("#toast")).to_have_text("Copied.")
    return clipboard(page)


def run_copied(command, script, folder):
    """Save a copied program in `folder`, and give what it prints there."""
    (folder / command[-1]).write_text(script)
    variables = os.environ | {"QUADTEXT_API_KEY": KEY, "no_proxy": "127.0.0.1"}
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, timeout=90)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
