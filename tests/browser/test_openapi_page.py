"""Try it out, on /docs."""

import base64
import json
import shutil

import pytest
from playwright.sync_api import expect

from tests.support.browsing import KEY, clipboard, run_copied, upload

pytestmark = pytest.mark.skipif(not shutil.which("curl"), reason="needs curl on the PATH")


def try_out(page, route, file):
    page.click(f".opblock-summary-path[data-path='{route}']")
    page.get_by_role("button", name="Try it out").click()
    page.set_input_files("input[type=file]", file)


def execute(page, route, file, folder):
    """Press Execute, and give what the page's curl line then gets."""
    with page.expect_response(f"**{route}") as reply:
        page.get_by_role("button", name="Execute").click()
    assert reply.value.status == 200, reply.value.text()
    page.click(".curl-command button")
    (folder / file["name"]).write_bytes(file["buffer"])
    assert KEY[:6] not in clipboard(page)
    printed = run_copied(["sh", "read.sh"], clipboard(page), folder)
    if reply.value.headers["content-type"].startswith("image/"):
        (picture,) = folder.glob(f"{route[1:]}.*")
        return picture.read_bytes()
    assert printed == reply.value.body()
    return printed


@pytest.mark.parametrize(
    ("route", "sign_of_success"),
    [
        ("/detect", b'"text":"HOTEL"'),
        ("/proposals", b'"box":'),
        ("/heatmap", b"PNG"),
        ("/preview", b"JFIF"),
    ],
)
def test_a_file_and_execute_are_enough(visit, server, tmp_path, shoot, route, sign_of_success):
    page, file = visit(server.url + "/docs"), upload()
    try_out(page, route, file)
    shoot(page, f"docs-{route[1:]}")

    assert sign_of_success in execute(page, route, file, tmp_path)
    assert "--form-string" not in clipboard(page)
    expect(page.locator(".live-responses-table tbody .response-col_status")).to_have_text("200")


def test_a_key_a_lexicon_of_two_words_and_other_options_can_be_typed(
    visit, keyed_server, tmp_path, shoot
):
    page, file = visit(keyed_server.url + "/docs"), upload(name="it's a, b;.png")
    page.click(".btn.authorize")
    page.fill(".modal-ux input", KEY)
    page.click(".modal-ux .authorize")
    page.click(".modal-ux .btn-done")
    try_out(page, "/detect", file)
    page.get_by_label("lexicon", exact=True).fill("MARKET")
    page.keyboard.press("Home")
    page.keyboard.type("Hotel\n")
    page.select_option("[data-property-name=characters] select", "true")
    for name, value in [("min_score", "0.2"), ("region", "0,0,640,360")]:
        page.fill(f"[data-property-name={name}] input", value)
        page.locator(f"[data-property-name={name}] input").blur()
    words = json.loads(execute(page, "/detect", file, tmp_path))["words"]

    assert [word["text"] for word in words] == ["Hotel", "MARKET"]
    assert words[0]["characters"]
    assert "min_score=0.2" in clipboard(page)
    shoot(page, "docs-curl")


def test_reset_empties_the_form(visit, server, tmp_path):
    page, file = visit(server.url + "/docs"), upload()
    try_out(page, "/detect", file)
    page.get_by_label("lexicon", exact=True).fill("Hotel")
    page.select_option("[data-property-name=recognize] select", "false")
    page.get_by_role("button", name="Reset").click()
    expect(page.get_by_label("lexicon", exact=True)).to_have_value("")
    page.set_input_files("input[type=file]", file)

    assert b"HOTEL" in execute(page, "/detect", file, tmp_path)
    assert "--form-string" not in clipboard(page)


def test_the_other_two_bodies_can_be_tried(visit, server, tmp_path):
    page, file = visit(server.url + "/docs"), upload()
    try_out(page, "/detect", file)
    page.get_by_label("Request content type").select_option("application/octet-stream")
    page.set_input_files("input[type=file]", file)
    assert b"HOTEL" in execute(page, "/detect", file, tmp_path)

    page.get_by_label("Request content type").select_option("application/json")
    body = {"image": base64.b64encode(file["buffer"]).decode(), "lexicon": ["Hotel", "it's"]}
    page.fill(".body-param__text", json.dumps(body))
    assert b"Hotel" in execute(page, "/detect", file, tmp_path)
