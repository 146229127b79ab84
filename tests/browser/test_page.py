"""The try-it page: its options, its results and its messages."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.browsing import (
    KEY,
    PHONE,
    clipboard,
    copied,
    give_key,
    on_both_devices,
    read,
    upload,
)
from tests.support.pictures import draw, saved, sign

HAND_OVER = """([kind, bytes]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(bytes)], "sign.png", {type: "image/png"}));
    document.dispatchEvent(kind === "drop" ? new DragEvent(kind, {dataTransfer: data})
                                           : new ClipboardEvent(kind, {clipboardData: data}));
}"""


def expect_problem(page, text):
    expect(page.get_by_role("alert")).to_contain_text(text)
    expect(page.locator("#problem")).to_be_in_viewport(ratio=1)


@on_both_devices
def test_the_empty_page_says_what_it_does_and_offers_the_example(visit, server, device, shoot):
    page = visit(server.url, device)
    expect(page.get_by_role("heading", name="Read the text in a photo")).to_be_in_viewport()
    expect(page.locator("#output")).to_be_hidden()
    shoot(page, "welcome")
    page.get_by_role("button", name="Try the example").click()

    expect(page.locator("#text")).to_contain_text("Riverside")
    expect(page.locator("#text span").first).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= device["viewport"]["width"]
    shoot(page, "example")


@pytest.mark.parametrize("kind", ["drop", "paste"])
def test_dropping_and_pasting(visit, server, kind):
    page = visit(server.url)
    page.evaluate(HAND_OVER, [kind, list(saved(sign()))])
    expect(page.locator("#text")).to_have_text("HOTEL Market")


def test_the_text_and_json_are_the_apis_own_and_options_outlast_a_file(visit, server, shoot):
    first, second = upload(), upload(saved(draw((500, 200), {"HOTEL 25": (250, 100)})), "b.png")
    fields = {"min_score": "0.3", "lexicon": "Hotel\nMARKET", "languages": "en,fr"}
    fields["allowlist"] = "HOTELMARKhotelmark0123456789"
    page = visit(server.url)
    read(page, first)
    for name, value in fields.items():
        page.fill(f"#{name}", value)
    page.get_by_label("Leave out all other words").check()
    page.get_by_label("Codes and serial numbers").check()
    fields |= {"lexicon_mode": "only", "spelling": "false"}

    for file, text in [(first, "Hotel MARKET"), (second, "Hotel")]:
        read(page, file)
        expect(page.locator("#text")).to_have_text(text)
        reply = server.post("/detect", files={"file": file["buffer"]}, data=fields).json()
        assert copied(page, "Text") == reply["text"]
        assert json.loads(copied(page, "JSON")) == reply
    shoot(page, "options")
    page.get_by_role("button", name="Reset").click()
    expect(page.locator("#text")).to_have_text("HOTEL 25")


def test_the_slider_asks_the_service_again(visit, server):
    page = visit(server.url)
    read(page)
    with page.expect_request("**/detect"):
        page.fill("#threshold", "0.25")
    expect(page.locator("#curl")).to_contain_text("min_score=0.25")


def test_the_services_languages_are_offered_by_name(visit, server):
    page = visit("about:blank")
    info = server.get("/info").json() | {"languages": ["fr", "en"]}
    page.route("**/info", lambda route: route.fulfill(json=info))
    page.goto(server.url)
    for label in ["French (fr)", "English (en)", "French (fr)"]:
        page.select_option("#known-languages", label=label)
    expect(page.locator("#languages")).to_have_value("fr,en")


def test_each_download_is_the_apis_own_file_for_the_options(visit, server):
    formats = server.get("/openapi.json").json()["paths"]["/detect"]["post"]["parameters"]
    formats = next(each["schema"]["enum"] for each in formats if each["name"] == "format")
    page, file, names = visit(server.url), upload(), set()
    page.fill("#lexicon", "Hotel")
    read(page, file)
    for kind in formats:
        with page.expect_download() as download:
            page.click(f"#downloads [value={kind}]")
        got, fields = download.value.path().read_bytes(), {"format": kind, "lexicon": "Hotel"}
        names.add(download.value.suggested_filename)
        if kind == "pdf":
            assert got.startswith(b"%PDF-")
            assert download.value.suggested_filename == "sign.searchable.pdf"
        else:
            assert b"Hotel" in got
            assert (
                got == server.post("/detect", files={"file": file["buffer"]}, data=fields).content
            )
    assert len(names) == len(formats)


def test_users_text_stays_text(visit, server):
    page = visit(server.url)
    reply = server.post("/detect", content=saved(sign())).json()
    reply["words"][0]["text"], reply["text"] = "<b>x</b>", "<b>x</b>\nMarket <i>"
    page.route("**/detect", lambda route: route.fulfill(json=reply))
    read(page, upload(name="<b>name.png"))
    page.hover("#text span >> nth=0")

    expect(page.locator("#caption")).to_contain_text("<b>x</b>")
    assert page.text_content("#text") == reply["text"]
    expect(page.locator("b, i")).to_have_count(0)


def test_a_slow_reply_does_not_replace_that_of_a_later_file(visit, server):
    page, held = visit(server.url), []
    page.route("**/detect", lambda route: held.append(route), times=1)
    with page.expect_request("**/detect"):
        page.set_input_files("#file", upload())
    page.click("#copy")
    expect(page.locator("#toast")).to_contain_text("still being read")

    with page.expect_event("requestfailed", lambda request: request == held[0].request):
        read(page, upload(saved(draw((400, 200), {"NORTH": (200, 100)})), "later.png"))
    expect(page.locator("#text")).to_have_text("NORTH")
    expect(page.locator("#problem")).to_be_hidden()


@on_both_devices
def test_a_missing_and_a_wrong_key_are_told_apart(visit, keyed_server, device, shoot):
    page = visit(keyed_server.url, device)
    expect_problem(page, "needs an API key")
    page.set_input_files("#file", upload(saved(sign(), "TIFF")))
    expect(page.locator("#status")).to_contain_text("not read")
    give_key(page, "ключ")
    expect_problem(page, "key was not accepted")
    shoot(page, "wrong-key")
    give_key(page, KEY)

    expect(page.locator("#text")).to_have_text("HOTEL Market")
    expect(page.locator("#picture .word")).to_have_count(2)
    expect(page.locator("#problem")).to_be_hidden()


@on_both_devices
def test_a_lost_connection_is_explained_in_view_and_can_be_retried(visit, server, device, shoot):
    page = visit(server.url, device)
    read(page)
    page.context.set_offline(True)
    page.click("#downloads [value=text]")
    expect_problem(page, "cannot be reached")
    shoot(page, "offline")
    page.set_input_files("#file", upload(name="again.png"))
    expect(page.locator("#status")).to_have_text("again.png: not read")
    expect(page.locator("#text")).to_be_empty()
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()

    expect(page.locator("#picture .word")).to_have_count(2)
    expect(page.locator("#problem")).to_be_hidden()


def test_copying_no_words_leaves_the_clipboard_alone(visit, server, shoot):
    page = visit(server.url, PHONE)
    page.evaluate("navigator.clipboard.writeText('mine')")
    read(page, upload(saved(draw((300, 200), {}))))
    page.click("#copy")

    expect(page.locator("#toast")).to_have_text("There is no text to copy.")
    expect(page.locator("#toast")).to_be_in_viewport(ratio=1)
    assert clipboard(page) == "mine"
    shoot(page, "no-words")


def test_copying_works_without_the_clipboard_api_as_on_plain_http(visit, server):
    page = visit(server.url)
    read(page)
    page.evaluate("""window.kept = navigator.clipboard;
        void Object.defineProperty(navigator, "clipboard", {value: undefined})""")
    page.click("#copy")
    expect(page.locator("#toast")).to_have_text("Copied.")
    assert page.evaluate("kept.readText()") == page.text_content("#text")


def test_a_refusal_is_shown_and_marks_its_option(visit, server):
    page = visit(server.url)
    page.set_input_files("#file", upload(b"plain words"))
    expect_problem(page, "supported kind")
    read(page)
    page.fill("#min_score", "7")
    expect_problem(page, "min_score")
    expect(page.locator("#min_score")).to_have_attribute("aria-invalid", "true")
    expect(page.locator("#json")).to_be_empty()

    page.route("**/detect", lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>"))
    page.fill("#min_score", "0,5")
    expect_problem(page, "status 502")
    page.unroute("**/detect")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#text")).to_have_text("HOTEL Market")
