import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from quadtext.errors import BadImageError, QuadtextError, TooLargeError
from quadtext.inputs.document import Document
from quadtext.inputs.images import FORMATS
from quadtext.schema import Limits
from tests.support.pictures import draw, saved

SIGN = draw((160, 96), {"Exit": (60, 30)})
GREY = np.asarray(SIGN.convert("L"))
# What a camera stores, for each tag to put right.
STORED = dict(zip(range(2, 9), map(Image.Transpose, [0, 3, 1, 5, 2, 6, 4]), strict=True))


def assert_shows_the_sign(data):
    page = Document(data).page(0)
    assert (page.shape, page.dtype) == ((96, 160, 3), np.uint8)
    assert abs(np.corrcoef(page.mean(2).ravel(), GREY.ravel())[0, 1]) > 0.9
    assert np.ptp(page.mean(2)) > 100


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("tag", STORED)
def test_exif_orientation_is_applied_once(kind, tag):
    exif = Image.Exif()
    exif[0x0112] = tag
    assert_shows_the_sign(saved(SIGN.transpose(STORED[tag]), kind, exif=exif.tobytes()))


@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        *(("RGB", kind) for kind in FORMATS),
        *((mode, "PNG") for mode in ("1", "L", "P", "LA", "RGBA")),
        *((mode, "TIFF") for mode in ("1", "CMYK", "YCbCr", "LAB", "I", "F")),
        *((mode, "JPEG") for mode in ("L", "CMYK")),
    ],
)
def test_every_format_and_mode(mode, kind):
    assert_shows_the_sign(saved(SIGN.convert(mode), kind))


@pytest.mark.parametrize(
    ("samples", "kind"),
    [
        (GREY.astype(np.uint16) * 257, "PNG"),
        (GREY.astype(np.uint16) * 16, "PNG"),
        (GREY.astype(">u2") * np.array(200, ">u2"), "TIFF"),
        (GREY.astype(np.float32) / 255, "TIFF"),
        (GREY.astype(np.int32) * 1000 - 90_000, "TIFF"),
    ],
)
def test_deep_and_float_samples_keep_their_contrast(samples, kind):
    assert_shows_the_sign(saved(Image.fromarray(samples), kind))


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "TIFF", "GIF"])
@pytest.mark.parametrize("level", [0, 128, 255])
def test_text_on_a_clear_ground_stays_readable(kind, level):
    image = Image.new("RGBA", SIGN.size, (level,) * 3)
    image.putalpha(ImageOps.invert(SIGN.convert("L")).point(lambda v: 255 * (v > 127)))
    assert_shows_the_sign(saved(image, kind))


@pytest.mark.parametrize(("kind", "pages"), [("TIFF", 3), ("GIF", 1), ("WEBP", 1), ("MPO", 1)])
def test_only_a_tiff_has_several_pages(kind, pages):
    others = [SIGN.rotate(180), SIGN.rotate(90)]
    data = saved(SIGN, kind, save_all=True, append_images=others)
    assert len(Document(data).pages) == pages
    assert_shows_the_sign(data)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_file_cut_short_is_called_damaged(kind):
    data = saved(SIGN, kind)
    with pytest.raises(BadImageError, match="cut short"):
        Document(data[: len(data) * 2 // 3]).page(0)


@given(st.sampled_from(FORMATS), st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255))))
def test_a_damaged_file_gives_a_page_or_a_refusal(kind, changes):
    data = bytearray(saved(SIGN, kind))
    for place, value in changes:
        data[place % len(data)] = value
    try:
        outcome = Document(bytes(data), Limits(max_pixels=10**6)).page(0).shape[2]
    except QuadtextError as error:
        outcome = error.status
    assert outcome in (3, 400, 413, 415)


@pytest.mark.parametrize("limit", [{"max_bytes": 100}, {"max_pixels": 20_000}, {"max_pages": 1}])
def test_limits_are_checked_before_any_page_is_decoded(limit):
    with pytest.raises(TooLargeError, match="limit"):
        Document(saved(SIGN, "TIFF", save_all=True, append_images=[SIGN]), Limits(**limit))
