"""Coordinates are those of the image as Chromium shows it, however the file states its way up."""

import base64
import io
import shutil
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps
from PIL.PngImagePlugin import PngInfo

from quadtext.inputs.document import Document
from tests.support.pictures import draw, saved

UPRIGHT = draw((320, 192), {"HOTEL": (100, 50)})
# What a camera stores, for each tag to put right.
STORED = dict(zip(range(2, 9), map(Image.Transpose, [0, 3, 1, 5, 2, 6, 4]), strict=True))
AS_SHOWN = """async source => {
    const image = Object.assign(new Image(), {src: source});
    await image.decode();
    const canvas = document.createElement("canvas");
    [canvas.width, canvas.height] = [image.naturalWidth, image.naturalHeight];
    canvas.getContext("2d").drawImage(image, 0, 0);
    return canvas.toDataURL().split(",")[1];
}"""


def files(tag):
    image = UPRIGHT.transpose(STORED[tag])
    exif, long = (
        b"Exif\0\0II*\0" + struct.pack("<IHHHIII", 8, 1, 274, kind, 1, tag, 0) for kind in (3, 4)
    )
    xmp = f'<rdf:Description tiff:Orientation="{tag}"/>'
    for kind in ("JPEG", "PNG", "WEBP", "AVIF"):
        yield f"{kind} with EXIF", saved(image, kind, exif=exif)
    for kind in ("JPEG", "WEBP", "AVIF"):
        yield f"{kind} with XMP", saved(image, kind, xmp=xmp.encode())
    yield "JPEG with a tag of the wrong type", saved(image, "JPEG", exif=long)
    for key, text in {
        "XML:com.adobe.xmp": xmp,
        "Raw profile type exif": f"\nexif\n1\n{exif.hex()}",
    }.items():
        info = PngInfo()
        info.add_itxt(key, text)
        yield f"PNG with {key}", saved(image, pnginfo=info)
    plain, chunk = saved(image), b"eXIf" + exif[6:]
    chunk = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    yield "PNG with EXIF after its pixels", plain[:-12] + chunk + plain[-12:]


@pytest.fixture(scope="module")
def shown():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()

        def shown(data):
            png = page.evaluate(
                AS_SHOWN, "data:image/png;base64," + base64.b64encode(data).decode()
            )
            return Image.open(io.BytesIO(base64.b64decode(png))).convert("RGB")

        yield shown


@pytest.mark.parametrize("tag", STORED)
def test_a_page_is_what_chromium_shows(shown, tag):
    for name, data in files(tag):
        ours, theirs = Document(data).page(0), np.asarray(shown(data), int)
        assert ours.shape == theirs.shape, name
        assert np.abs(ours - theirs).mean() < 0.5, name


@pytest.mark.parametrize("tag", [2, 6, 7])
def test_the_word_is_read_and_outlined_where_the_page_shows_it(reader, tag):
    for name, data in files(tag):
        ink = ImageOps.invert(Image.fromarray(Document(data).page(0))).point(lambda v: v > 127)
        [word] = reader.read(data).words
        assert word.text == "HOTEL", name
        box = [*np.min(word.quad, 0), *np.max(word.quad, 0)]
        np.testing.assert_allclose(box, ink.getbbox(), atol=10, err_msg=name)
