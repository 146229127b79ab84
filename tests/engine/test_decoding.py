import gc
import io
import struct

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps, TiffImagePlugin

from quadtext.errors import BadImageError, BadOptionError, QuadtextError, TooLargeError
from quadtext.inputs.document import Document
from quadtext.inputs.images import FORMATS
from quadtext.inputs.orientation import ORIENTATIONS, for_reading
from quadtext.inputs.pages import PageInfo
from quadtext.inputs.tiff import directories
from quadtext.schema import Limits, Options, parse_options
from tests.support.pictures import SIGN_WORDS, assert_reads, draw, saved, sign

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


def pages_of(count, **options):
    return saved(
        SIGN.convert("1"),
        "TIFF",
        save_all=True,
        append_images=[SIGN.convert("1")] * (count - 1),
        **options,
    )


@pytest.mark.parametrize(
    ("limit", "total"), [({"max_pages": 2}, "70 pages"), ({"max_pixels": 20_000}, "1.1 megapixels")]
)
def test_a_refusal_gives_the_true_total_and_names_streaming(limit, total):
    with pytest.raises(TooLargeError, match=f"{total}.*ndjson"):
        Document(pages_of(70), Limits(**limit))
    assert len(Document(pages_of(70), Limits(**limit), streamed=True).pages) == 70
    assert Document(pages_of(70), Limits(**limit), Options(pages="70")).pages[0].number == 70


def test_a_huge_page_is_refused_with_its_size():
    bitmap = bytearray(saved(SIGN, "BMP"))
    bitmap[18:26] = struct.pack("<II", 30_000, 40_000)
    with pytest.raises(TooLargeError, match=r"1,200\.0 megapixels"):
        Document(bytes(bitmap), streamed=True)
    with pytest.raises(TooLargeError, match="MB of memory"):
        Document(saved(SIGN), Limits(max_decode_bytes=10**5))


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("1-3,7", [1, 2, 3, 7]),
        (" 7, 2 - 3 ,3", [2, 3, 7]),
        ("8-", [8, 9]),
        ("8-999999999", [8, 9]),
        ("1-4,2", [1, 2, 3, 4]),
        ([4, 2], [2, 4]),
        (5, [5]),
    ],
)
def test_pages_are_chosen_once_each_and_in_order(text, numbers):
    assert Options(pages=text).page_numbers(9) == numbers


@pytest.mark.parametrize("text", ["", "0", "3-1", "a", "1,,2", "-2", "10", "1,12-14", True])
def test_a_wrong_choice_of_pages_is_refused(text):
    with pytest.raises(BadOptionError, match="pages"):
        parse_options(Options, {"pages": text}).page_numbers(9)


@pytest.mark.parametrize("big", [False, True])
@pytest.mark.parametrize("tags", [{254: 1}, {254: 4}, {254: 3}, {255: 2}])
def test_thumbnails_and_masks_are_not_pages_wherever_they_lie(tags, big):
    file, small = io.BytesIO(), SIGN.resize((16, 9)).convert("1")
    with TiffImagePlugin.AppendingTiffWriter(file, True) as writer:
        for image, info in [
            (small, tags),
            (SIGN, {254: 2}),
            (small, tags),
            (SIGN.rotate(90, expand=True), {}),
        ]:
            image.save(writer, "TIFF", tiffinfo=info, big_tiff=big)
            writer.newFrame()
    # A true mask has a photometric interpretation that Pillow cannot open.
    entry = struct.Struct("<HHQH" if big else "<HHIH")
    data = file.getvalue().replace(
        entry.pack(262, 3, 1, 1), entry.pack(262, 3, 1, 4), tags.get(254) == 4
    )
    document = Document(data)
    assert [(page.number, page.width) for page in document.pages] == [(1, 160), (2, 96)]
    assert document.page(1).shape == (160, 96, 3)
    assert_shows_the_sign(data)


def test_a_damaged_page_is_named_and_a_stream_goes_on_past_it(reader):
    data = bytearray(
        saved(
            sign(),
            "TIFF",
            save_all=True,
            append_images=[sign()] * 3,
            compression="tiff_adobe_deflate",
        )
    )
    offsets = [offset for offset, _ in directories(bytes(data))]
    data[offsets[1] - 600 : offsets[1] - 100] = bytes(500)
    data, faults = bytes(data[: offsets[3] + 9]), []

    assert [page.pages[0].number for page in reader.read_pages(data, on_error=faults.append)] == [
        1,
        3,
    ]
    assert [(fault.page, str(fault)[:7]) for fault in faults] == [(2, "page 2:"), (4, "page 4:")]
    with pytest.raises(BadImageError, match="page 2"):
        list(reader.read_pages(data))
    with pytest.raises(BadImageError, match="page 4"):
        reader.read(data)


def test_a_refusal_keeps_no_pixels_even_while_it_is_held():
    whole = saved(Image.new("RGB", (6000, 6000), "red"), "JPEG")
    document, held = Document(whole[:-999]), []
    gc.disable()
    try:
        before = psutil.Process().memory_info().rss
        for _ in range(3):
            with pytest.raises(BadImageError) as refusal:
                document.page(0)
            held.append(refusal)
        assert psutil.Process().memory_info().rss - before < 200e6  # Each decoding takes 144 MB.
    finally:
        gc.enable()


def exif_of(**tags):
    exif = Image.Exif()
    exif.update({ExifTags.Base[name]: value for name, value in tags.items()})
    return exif.tobytes()


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *((kind, {"dpi": (204, 98)}) for kind in ("TIFF", "PNG", "JPEG", "BMP")),
        ("TIFF", {"x_resolution": 80.3, "y_resolution": 38.58, "resolution_unit": 3}),
        *(
            (kind, {"exif": exif_of(XResolution=204, YResolution=98)})
            for kind in ("JPEG", "WEBP", "AVIF", "HEIF")
        ),
    ],
)
def test_a_fax_is_read_in_square_pixels_and_keeps_its_own_coordinates(reader, kind, options):
    data = saved(sign(height=28).resize((640, 173)), kind, **options)
    result, decoded = reader.read(data), Document(data).decode(0)
    assert reader.task().plan(decoded).pixels.shape == (360, 640, 3)
    assert result.pages[0].model_dump() == {
        "width": 640,
        "height": 173,
        "dpi": 204,
        "dpi_y": 98,
        "number": 1,
    }
    assert_reads(result.words, {text: (x, y * 173 / 360) for text, (x, y) in SIGN_WORDS.items()})


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_the_resolution_turns_with_the_image(kind):
    data = saved(
        SIGN, kind, dpi=(204, 98), exif=exif_of(Orientation=6, XResolution=204, YResolution=98)
    )
    assert Document(data).pages[0].resolution == (98, 204)


@pytest.mark.parametrize("options", [{}, {"exif": exif_of(Make="a")}, {"dpi": (72, 1)}])
def test_no_resolution_is_made_up(options):
    page = Document(saved(SIGN, "JPEG", **options)).pages[0]
    assert (page.dpi, page.stretch) == (None, (1, 1))


@given(
    st.sampled_from(list(ORIENTATIONS)),
    st.sampled_from([(1, 1), (2, 1), (1, 3)]),
    st.integers(1, 18),
    st.integers(1, 8),
)
def test_a_place_in_what_is_read_leads_back_to_the_page(turn, resolution, x, y):
    page = np.zeros((10, 20, 3), np.uint8)
    page[y, x] = 255
    pixels, back = for_reading(page, PageInfo(1, 20, 10, resolution, turn=turn))
    row, column = np.argwhere(pixels[..., 0]).mean(0) + 0.5
    np.testing.assert_allclose(back @ [column, row, 1], [x + 0.5, y + 0.5], atol=1e-3)
