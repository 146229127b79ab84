import io
import json
from xml.etree import ElementTree

import cv2
import numpy as np
import pikepdf
import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from quadtext import geometry
from quadtext.errors import BadOptionError
from quadtext.inputs.document import Document
from quadtext.outputs import markup
from quadtext.outputs.page_text import PageText
from quadtext.outputs.pdf.writer import backdrop, searchable_pdf
from quadtext.outputs.reply import reply, reply_json
from quadtext.recognition.words import FoundWord
from quadtext.schema import Page, PageOptions
from tests.support import pdfs
from tests.support.pdfs import add_page, one_page, text_at, typed, written
from tests.support.pictures import SIGN_WORDS, saved, sign

SIZE = Page(width=640, height=360)
SCAN = {"size": (320, 180), "scan": sign()}
AWKWARD = ["<b>&amp;", '"it\'s"', "(a\\b)", "]]>", "Привет", "λόγος", "東京", "𠮷野家", "Ünï"]


def laid_out(blocks):
    """A result from blocks of rows of cells of texts, with each row under the last."""
    words, indices, top = [], [], 10
    for block in blocks:
        indices.append([])
        for row in block:
            indices[-1].append([])
            left = 10
            for cell in row:
                indices[-1][-1].append(list(range(len(words), len(words) + len(cell))))
                for text in cell:
                    words.append(
                        FoundWord(geometry.rectangle(left, top, left + 60, top + 20), 1, text)
                    )
                    left += 66
                left += 50
            top += 26
    return reply([(SIZE, PageText(words, indices))], characters=False)


def as_pdf(result):
    document = Document(saved(Image.new("L", (640, 360), 255), dpi=(72, 72)))
    return searchable_pdf([(result, backdrop(document.decode(0)))], document)


def assert_sign_is_searchable(data, dpi, page=0):
    words = pdfs.words_in(data, dpi)[page]
    assert [text for text, _ in words] == list(SIGN_WORDS)
    np.testing.assert_allclose([centre for _, centre in words], list(SIGN_WORDS.values()), atol=12)


def test_a_row_is_one_line_of_text_with_tabs_between_its_cells():
    result = laid_out([[[["Big", "Shop"]]], [[["Tea"], ["2.50"]], [["Ham", "roll"], ["4.00"]]]])
    assert result.text == "Big Shop\nTea\t2.50\nHam roll\t4.00"
    assert [block.text for block in result.blocks] == ["Big Shop", "Tea\t2.50\nHam roll\t4.00"]
    assert [line.block for line in result.lines] == [0, 1, 1, 1, 1]
    assert result.blocks[1].quad == ((10, 36), (252, 36), (252, 82), (10, 82))


def test_every_format_holds_the_same_words(reader):
    data = written(typed("NORTH GATE", "", "SOUTH"))
    result, files = reader.read(data), {}
    for kind in ("text", "hocr", "alto", "ndjson"):
        files[kind] = reader.read(data, format=kind)
    hocr, alto = ElementTree.fromstring(files["hocr"]), ElementTree.fromstring(files["alto"])
    spans, strings = hocr.findall(".//*[@class='ocrx_word']"), alto.findall(".//{*}String")
    *pages, last = map(json.loads, files["ndjson"].splitlines())

    assert files["text"].decode() == result.text + "\n" == "NORTH GATE\nSOUTH\n"
    assert [page["text"] for page in pages] == ["NORTH GATE", "", "SOUTH"]
    assert last == {"done": True, "pages": 3}
    assert len(hocr.findall(".//*[@class='ocr_page']")) == len(alto.findall(".//{*}Page")) == 3
    for word, span, string in zip(result.words, spans, strings, strict=True):
        x, y, width, height = (int(string.get(k)) for k in ("HPOS", "VPOS", "WIDTH", "HEIGHT"))
        assert word.text == span.text == string.get("CONTENT")
        assert span.get("title").startswith(f"bbox {x} {y} {x + width} {y + height};")
        box = geometry.bounds(np.array(word.quad))
        np.testing.assert_allclose([x, y, x + width, y + height], box, atol=1)


@given(st.text(min_size=1).filter(str.isprintable) | st.sampled_from(AWKWARD))
def test_any_text_stays_text_in_xml(text):
    result = laid_out([[[[text, "a\x00\x0c"]]]])
    hocr, alto = (ElementTree.fromstring(b"".join(w([result]))) for w in (markup.hocr, markup.alto))
    expected = [text, "a\ufffd\ufffd"]
    assert [span.text for span in hocr.findall(".//*[@class='ocrx_word']")] == expected
    assert [string.get("CONTENT") for string in alto.findall(".//{*}String")] == expected


def test_any_script_can_be_searched_for_in_poppler_and_pdfium():
    many = [chr(0x4E00 + 2 * n) + chr(0x4E01 + 2 * n) for n in range(72)]
    rows = [AWKWARD, ["مرحبا"], ["שלום"], *(many[n : n + 9] for n in range(0, 72, 9))]
    data = as_pdf(laid_out([[[row] for row in rows]]))
    by_poppler = pdfs.poppler("pdftotext", data, "-", "-").decode()
    by_pdfium = pypdfium2.PdfDocument(data)[0].get_textpage().get_text_range()
    for text in (by_poppler, by_pdfium):
        plain = text.translate(dict.fromkeys(range(0x202A, 0x202F)))
        assert sorted(plain.split()) == sorted(word for row in rows for word in row)
    assert pdfs.rendering(data).min() == 255


@pytest.mark.parametrize("degrees", [0.5, 2, -5, 8, 30, 92, 178, 225, 268])
def test_tilted_words_stay_whole_and_in_place(degrees):
    texts, turn = (
        ["northern", "riverside", "warehouse"],
        cv2.getRotationMatrix2D((320, 180), degrees, 1),
    )
    quads = [geometry.rectangle(170 + 100 * n, 170, 262 + 100 * n, 190) for n in range(3)]
    words = [
        FoundWord(cv2.transform(q[None], turn)[0], 1, t) for q, t in zip(quads, texts, strict=True)
    ]
    data = as_pdf(reply([(SIZE, PageText(words, [[[[0, 1, 2]]]]))], characters=False))

    assert sorted(text for text, _ in pdfs.words_in(data)[0]) == texts
    # Poppler gives a slanting word a level box, so the place is checked with PDFium.
    letters = pypdfium2.PdfDocument(data)[0].get_textpage()
    for word in words:
        first, count = letters.search(word.text).get_next()
        x, y = np.reshape([letters.get_charbox(first + n) for n in range(count)], (-1, 2)).mean(0)
        np.testing.assert_allclose([x, 360 - y], word.quad.mean(0), atol=10)


@pytest.mark.parametrize("degrees", [1.2, -1.2])
def test_a_slightly_skewed_scan_keeps_its_lines(degrees):
    turn = cv2.getRotationMatrix2D((320, 180), degrees, 1)
    words, rows = [], [[list(range(12 * row, 12 * row + 12))] for row in range(3)]
    for row, n in np.ndindex(3, 12):
        quad = geometry.rectangle(0, 0, 42, 13) + np.float32([30 + 46 * n, 100 + 16 * row])
        words.append(FoundWord(cv2.transform(quad[None], turn)[0], 1, f"{'abc'[row]}{n}"))
    result = reply([(SIZE, PageText(words, [rows]))], characters=False)
    data = as_pdf(result)
    assert pdfs.poppler("pdftotext", data, "-", "-").decode().strip() == result.text
    by_pdfium = pypdfium2.PdfDocument(data)[0].get_textpage().get_text_range()
    assert by_pdfium.splitlines() == result.text.splitlines()


def tagged(image, kind, orientation):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = orientation, "Secret Camera"
    return saved(image, kind, exif=exif.tobytes())


@pytest.mark.parametrize(
    "data",
    [
        *(saved(sign().convert(mode), "PNG") for mode in ("1", "L", "P", "RGB", "RGBA")),
        *(saved(sign().convert(mode), "JPEG") for mode in ("L", "CMYK")),
        *(
            saved(sign().convert(mode), "TIFF", compression="tiff_lzw")
            for mode in ("1", "L", "RGB")
        ),
        saved(sign(ink="red"), "WEBP"),
        saved(sign(ink="red"), "BMP"),
        saved(sign(), "JPEG", progressive=True),
        tagged(sign().transpose(Image.Transpose.ROTATE_90), "JPEG", 6),
        tagged(sign().transpose(Image.Transpose.TRANSVERSE), "PNG", 7),
    ],
    ids=lambda data: f"{Image.open(io.BytesIO(data)).format}-{Image.open(io.BytesIO(data)).mode}",
)
def test_an_image_becomes_a_page_that_looks_the_same_with_its_words_in_place(reader, data):
    made = reader.read(data, format="pdf")
    assert_sign_is_searchable(made, 96)
    assert np.abs(Document(made).page(0).astype(int) - Document(data).page(0)).mean() < 0.5
    assert b"Secret" not in made


@pytest.mark.parametrize("grain", [1, 16])
@pytest.mark.parametrize("rows", [1, 360])
def test_a_colour_tiff_keeps_every_pixel_with_or_without_grain(grain, rows):
    noise = np.random.default_rng(0).integers(0, grain, (360, 640, 3), np.uint8)
    pixels = (np.asarray(sign(ink="red")) // 2 + noise)[:rows]
    document = Document(saved(Image.fromarray(pixels), "TIFF"))
    made = searchable_pdf([(laid_out([]), backdrop(document.decode(0)))], document)

    [image] = pypdfium2.PdfDocument(made)[0].get_objects()
    assert np.array_equal(image.get_bitmap().to_pil().convert("RGB"), pixels)
    assert rows == 1 or len(made) < 0.8 * pixels.nbytes


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_text_lands_on_a_scan_however_its_page_is_set(reader, rotation):
    scan = sign().rotate(rotation, expand=True)
    width, height = scan.width / 2, scan.height / 2
    pdf = pikepdf.new()
    page = add_page(pdf, size=(width, height), scan=scan, Rotate=rotation)
    # The content leaves its transform in force, and the crop box is off the origin.
    page.Contents = pdf.make_stream(f"q {width} 0 0 {height} 50 -30 cm q /Scan Do".encode())
    page.MediaBox, page.CropBox = [-9, -99, 500, 500], [50, -30, width + 50, height - 30]
    made = reader.read(written(pdf), format="pdf")

    assert_sign_is_searchable(made, 144)
    assert np.array_equal(pdfs.rendering(made), pdfs.rendering(written(pdf)))
    with pikepdf.open(io.BytesIO(made)) as after:
        stored = after.pages[0].Resources.XObject.Scan.read_raw_bytes()
    assert stored == page.Resources.XObject.Scan.read_raw_bytes()


def test_text_that_is_there_already_is_not_doubled(reader):
    once = reader.read(one_page(text_at("TYPED", 20, 20), **SCAN), format="pdf")
    assert sorted(text for text, _ in pdfs.words_in(once)[0]) == ["HOTEL", "Market", "TYPED"]
    assert reader.read(once, format="pdf") == once


def test_a_word_outlined_beside_its_letters_is_not_doubled_but_its_neighbour_is_added():
    document = Document(one_page(text_at("a", 20, 100, 20)), options=PageOptions(dpi=72))
    boxes = {"a": (27, 30, 39, 48), "scan": (40, 30, 80, 48), "below": (10, 50, 60, 68)}
    words = [FoundWord(geometry.rectangle(*box), 1, text) for text, box in boxes.items()]
    result = reply([(SIZE, PageText(words, [[[[0, 1]], [[2]]]]))], characters=False)
    made = searchable_pdf([(result, backdrop(document.decode(0)))], document)
    assert sorted(text for text, _ in pdfs.words_in(made)[0]) == ["a", "below", "scan"]


def test_a_watermark_does_not_count_as_the_text_under_it(reader):
    made = reader.read(one_page("3 Tr " + text_at("WW", 20, 60, 170), **SCAN), format="pdf")
    assert sorted(text for text, _ in pdfs.words_in(made)[0]) == ["HOTEL", "Market", "WW"]


def test_other_pages_and_the_restrictions_are_kept(reader):
    pdf = pikepdf.new()
    for _ in range(3):
        add_page(pdf, **SCAN)
    data = written(pdf, encryption=pikepdf.Encryption(user="", owner="b"))
    made = reader.read(data, format="pdf", pages=2)
    assert list(map(len, pdfs.words_in(made))) == [0, 2, 0]
    assert pikepdf.open(io.BytesIO(made)).is_encrypted


def test_a_format_of_text_alone_needs_the_text(reader):
    with pytest.raises(BadOptionError, match="recognize"):
        reader.read(saved(sign()), format="pdf", recognize=False)


@pytest.mark.parametrize("characters", [False, True])
def test_json_that_is_written_by_pages_is_that_of_the_whole_reply(characters):
    quads = [geometry.rectangle(10, 30 * row, 70, 30 * row + 20) for row in range(len(AWKWARD))]
    words = [FoundWord(q, 1, t, 0.9, (0.9,) * len(t)) for q, t in zip(quads, AWKWARD, strict=True)]
    page = PageText(words, [[[[index]]] for index in range(len(words))], words[:1])
    pages = [(SIZE, page), (SIZE, PageText()), (SIZE, page)]
    whole = reply(pages, characters=characters)

    assert reply_json(pages, characters=characters) == whole.model_dump_json().encode()
    assert [whole.blocks[whole.lines[word.line].block].page for word in whole.words] == [
        word.page for word in whole.words
    ]
