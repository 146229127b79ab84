"""The try-it page's picture: each kind of file, its pages, and pointing at words."""

import io

import numpy as np
import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect

from tests.support.browsing import PHONE, on_both_devices, read, upload
from tests.support.pictures import dense_page, draw, saved, sign

NAMES = ["NORTH", "HOTEL", "MARKET"]


def document(kind, count=3):
    """Each page has another size, and its word in another place."""
    pages = [
        draw((400 + 40 * n, 300), {NAMES[n % 3]: (200, 60 + 80 * (n % 3))}) for n in range(count)
    ]
    return saved(pages[0], kind, save_all=True, append_images=pages[1:], resolution=150)


def turned_jpeg():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return saved(sign().rotate(90, expand=True), "JPEG", exif=exif)


def assert_the_outlines_hold_the_ink(page):
    """Judged from the screen: nearly all that is dark lies inside the words' outlines."""
    page.wait_for_function("() => document.getElementById('photo').decode().then(() => true)")
    frame = page.locator("#picture").bounding_box()
    ink = np.array(Image.open(io.BytesIO(page.screenshot(clip=frame))).convert("RGB")).max(2) < 80
    inside = np.zeros_like(ink)
    for word in page.locator("#picture .word").all():
        box = word.bounding_box()
        x, y = round(box["x"] - frame["x"]), round(box["y"] - frame["y"])
        inside[y : y + round(box["height"]), x : x + round(box["width"])] = True
    assert ink.sum() > 200
    assert inside.mean() < 0.2
    assert (ink & inside).sum() > 0.9 * ink.sum()


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: saved(sign(), "HEIF"), id="HEIC"),
        pytest.param(turned_jpeg, id="turned JPEG"),
        pytest.param(lambda: saved(sign().resize((3200, 1800))), id="scaled-down PNG"),
        pytest.param(
            lambda: saved(sign().resize((640, 180)), "TIFF", dpi=(204, 98)), id="fax TIFF"
        ),
    ],
)
def test_an_image_is_shown_with_the_outlines_on_its_words(visit, server, make):
    page = visit(server.url)
    read(page, upload(make()))
    expect(page.locator("#picture .word")).to_have_count(2)
    assert_the_outlines_hold_the_ink(page)
    box = page.locator("#picture").bounding_box()
    assert box["width"] / box["height"] == pytest.approx(640 / 360, rel=0.05)


@pytest.mark.parametrize("kind", ["PDF", "TIFF"])
def test_a_document_is_shown_page_by_page(visit, server, kind, shoot):
    page = visit(server.url)
    read(page, upload(document(kind)))
    expect(page.locator("#text span")).to_have_text(NAMES)
    for index in range(3):
        expect(page.locator("#page :checked")).to_have_text(f"Page {index + 1} of 3")
        expect(page.locator("#picture .word")).to_have_attribute("data-word", str(index))
        assert_the_outlines_hold_the_ink(page)
        page.get_by_label("Next page").press("Enter")

    page.click("#text >> text=HOTEL")
    expect(page.locator("#picture .pointed")).to_have_attribute("data-word", "1")
    expect(page.locator("#page")).to_have_value("2")
    shoot(page, kind)


def test_a_long_file_starts_with_ten_pages_and_others_can_be_chosen(visit, server, shoot):
    page = visit(server.url)
    read(page, upload(document("PDF", 12), "long.pdf"))
    expect(page.locator("#pages-note")).to_contain_text("Read 10 of 12 pages")
    expect(page.locator("#curl")).to_contain_text("pages=1-10")
    shoot(page, "long")
    page.fill("#pages", "12")
    expect(page.locator("#text")).to_have_text("MARKET")
    expect(page.locator("#page")).to_have_text("Page 12 of 12")
    expect(page.locator("#caption")).to_contain_text("Point at a word")
    assert_the_outlines_hold_the_ink(page)

    read(page)
    expect(page.locator("#pages")).to_be_hidden()
    expect(page.locator("#pager")).to_be_hidden()


def test_the_heat_map_and_proposals_are_those_of_the_page_shown(visit, server, shoot):
    page = visit(server.url)
    read(page, upload(document("TIFF")))
    page.select_option("#page", "3")
    page.select_option("#view", "heatmap")
    width = "async (heat) => (await heat.decode(), await createImageBitmap(heat)).width"
    assert page.locator("#picture .heat").evaluate(width) == 480
    shoot(page, "heat")

    page.select_option("#view", "proposals")
    page.fill("#count", "3")
    expect(page.locator("#picture .proposal")).to_have_count(3)
    expect(page.locator("#picture")).to_have_attribute("viewBox", "0 0 480 300")
    shoot(page, "proposals")


def test_unread_places_are_marked_and_counted(visit, server, shoot):
    reply = server.post("/detect", content=saved(sign())).json()
    quad = [[40, 200], [200, 200], [200, 260], [40, 260]]
    reply["unread"] = [{"quad": quad, "score": 0.9, "page": 0}]
    page = visit(server.url)
    page.route("**/detect", lambda route: route.fulfill(json=reply))
    read(page)
    page.hover("#picture .unread")

    expect(page.locator("#caption")).to_have_text("Text that was not read.")
    expect(page.locator("#unread-note")).to_contain_text("not read in 1 place.")
    shoot(page, "unread")


@on_both_devices
def test_a_dense_page_fits_and_its_picture_and_text_point_at_each_other(
    visit, server, device, shoot
):
    page = visit(server.url, device)
    read(page, upload(saved(dense_page(3, 40)[0])))
    expect(page.locator("#picture")).to_be_in_viewport(ratio=1)
    outline, span = page.locator("#picture .word").last, page.locator("#text span").last
    outline.tap() if device is PHONE else outline.hover()
    expect(span).to_have_class("pointed")
    expect(span).to_be_in_viewport()
    expect(page.locator("#caption")).to_contain_text(span.text_content())
    shoot(page, "dense")

    page.click("#zoom")
    expect(outline).to_be_in_viewport()
    page.locator("#text span").first.click()
    expect(page.locator("#picture .pointed")).to_have_attribute("data-word", "0")
    expect(page.locator("#picture .pointed")).to_be_in_viewport()
    shoot(page, "zoomed")

    page.click("#zoom")
    page.set_viewport_size({"width": 800, "height": 500})
    expect(page.locator("#picture")).to_be_in_viewport(ratio=1)
    shoot(page, "resized")


def test_the_keyboard_alone_reads_the_example_and_walks_its_words(visit, server):
    page = visit(server.url)
    for key in ["Tab", "Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#picture .word").first).to_be_visible()
    for key, index in [("ArrowRight", 0), ("ArrowRight", 1), ("ArrowDown", 2), ("ArrowUp", 0)]:
        page.keyboard.press(key)
        expect(page.locator("#picture .pointed")).to_have_attribute("data-word", str(index))
    for key in ["Shift+Tab", "Shift+Tab", "ArrowRight"]:
        page.keyboard.press(key)
    expect(page.get_by_role("tabpanel")).to_contain_text('"quad"')
