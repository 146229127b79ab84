"""POST /preview, and the page's files."""

import io

import pytest
from PIL import Image

from tests.support.pictures import saved


def test_the_chosen_page_comes_with_the_files_page_count(server):
    pages = [Image.new("RGB", (60 + n, 40), colour) for n, colour in enumerate(["red", "blue"])]
    tiff = saved(pages[0], "TIFF", save_all=True, append_images=pages[1:])
    reply = server.post("/preview?pages=2", content=tiff)
    picture = Image.open(io.BytesIO(reply.content))

    assert (reply.headers["x-page-count"], picture.format, picture.size) == ("2", "JPEG", (61, 40))
    assert picture.getpixel((30, 20)) == pytest.approx((0, 0, 255), abs=4)
    assert server.post("/preview?pages=3", content=tiff).status_code == 422


@pytest.mark.parametrize(
    ("size", "shown"),
    [((4800, 1000), (2400, 500)), ((1, 100_000), (1, 2400)), ((1, 1), (1, 1))],
)
def test_a_large_page_is_scaled_down(server, size, shown):
    reply = server.post("/preview", content=saved(Image.new("L", size)))
    assert Image.open(io.BytesIO(reply.content)).size == shown


@pytest.mark.parametrize("path", ["/", "/docs", "/static/app.js"])
def test_a_browser_must_ask_before_it_reuses_a_file(server, path):
    assert server.get(path).headers["cache-control"] == "no-cache"
