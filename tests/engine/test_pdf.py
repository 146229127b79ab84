import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pikepdf
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pikepdf import Dictionary, Name

from quadtext import errors
from quadtext.inputs.document import Document
from quadtext.schema import Limits, PageOptions
from tests.support import pdfs
from tests.support.pdfs import add_page, one_page, text_at, typed, written
from tests.support.pictures import draw, saved, sign
from tests.support.servers import eventually

THREE = written(typed("NORTH", "SOUTH", "MARKET"))


def drawing_children():
    return [each for each in psutil.Process().children() if "sandbox" in str(each.cmdline())]


def test_each_page_is_read_with_its_number_and_resolution(reader):
    result = reader.read(THREE, pages="3,1", dpi=144)
    assert [(p.number, p.dpi, p.width, p.height) for p in result.pages] == [
        (1, 144, 432, 288),
        (3, 144, 432, 288),
    ]
    assert [(word.page, word.text) for word in result.words] == [(0, "NORTH"), (1, "MARKET")]


@pytest.mark.parametrize("dpi", [72, 96, 150, 203.2, 300, 400])
def test_a_scan_is_drawn_pixel_for_pixel(dpi):
    scan = draw((641, 357), {"Exit": (200, 90)}).convert("L")
    document = Document(one_page(size=(641 * 72 / dpi, 357 * 72 / dpi), scan=scan))
    assert document.pages[0].page.dpi == dpi
    assert np.array_equal(document.page(0)[..., 0], scan)


@pytest.mark.parametrize(
    ("pixels", "points", "content", "dpi"),
    [
        (None, (612, 792), text_at("typed", 9, 9), 200),
        ((5100, 6600), (612, 792), "", 300),
        ((1728, 1078), (610, 792), "", 204),
        ((612, 792), (612, 792), text_at("over a coarse picture", 9, 9), 200),
        ((850, 1100), (612, 792), "3 Tr " + text_at("hidden", 9, 9), 100),
        ((2, 2), (612, 792), "", 50),
        (None, (14_400, 14_400), "", 44.7),
    ],
)
def test_the_automatic_resolution_is_bounded(pixels, points, content, dpi):
    data = one_page(content, points, pixels and draw(pixels, {}, mode="L"))
    assert Document(data).pages[0].page.dpi == dpi


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_rotation_and_the_crop_box_are_as_in_poppler(reader, rotation):
    content = text_at("MARKET", 60, 80) + text_at("HIDDEN", 60, 10)
    data = one_page(content, Rotate=rotation, CropBox=[36, 36, 180, 144])
    result = reader.read(data, dpi=144)
    [(text, centre)] = pdfs.words_in(data, 144)[0]

    assert (result.pages[0].height, result.pages[0].width) == pdfs.rendering(data, 144).shape[:2]
    assert result.text == text == "MARKET"
    assert np.hypot(*(np.mean(result.words[0].quad, 0) - centre)) < 8


def filled_form():
    """A field with a value and no appearance, a stamp, and a hidden stamp."""
    pdf = pikepdf.new()
    field = Dictionary(
        Subtype=Name.Widget, FT=Name.Tx, T="a", V="NORTH", Rect=[30, 100, 180, 124], F=4
    )
    notes = [pdf.make_indirect(field)]
    for text, y, flags in (("SOUTH", 60, 4), ("HIDDEN", 20, 2)):
        look = Dictionary(N=pdfs.form(pdf, text_at(text, 2, 6), (0, 0, 150, 24)))
        notes.append(Dictionary(Subtype=Name.Stamp, Rect=[30, y, 180, y + 24], AP=look, F=flags))
    add_page(pdf, Annots=notes)
    pdf.Root.AcroForm = Dictionary(
        Fields=notes[:1], DA="/F 14 Tf 0 g", DR=pdfs.fonts(), NeedAppearances=True
    )
    return written(pdf)


def test_form_fields_and_annotations_are_read_and_not_doubled(reader):
    assert reader.read(filled_form()).text.split() == ["NORTH", "SOUTH"]
    [words] = pdfs.words_in(reader.read(filled_form(), format="pdf"))
    assert [text for text, _ in words] == ["NORTH", "SOUTH"]


def test_a_pdf_that_needs_a_password_says_so_and_one_that_does_not_is_read(reader):
    with pytest.raises(errors.EncryptedPdfError, match="password"):
        Document(written(typed("NORTH"), encryption=pikepdf.Encryption(user="a", owner="b")))
    restricted = written(typed("NORTH"), encryption=pikepdf.Encryption(user="", owner="b"))
    assert reader.read(restricted).text == "NORTH"


@pytest.mark.parametrize("data", [b"%PDF-1.7", THREE[:300], written(pikepdf.new())])
def test_a_damaged_pdf_is_called_damaged(data):
    with pytest.raises(errors.BadImageError, match="PDF is damaged"):
        Document(data)


def test_a_scan_that_cannot_be_decoded_is_not_a_blank_page():
    pdf = typed("NORTH")
    add_page(pdf, scan=sign()).Resources.XObject.Scan.write(b"no JPEG", filter=Name.DCTDecode)
    add_page(pdf, scan=draw((64, 64), {}))
    document = Document(written(pdf))
    with pytest.raises(errors.BadImageError, match=r"page 2: .*image"):
        document.page(1)
    assert document.page(2).min() == 255


@given(st.lists(st.tuples(st.integers(8, 2000), st.integers(0, 255)), max_size=12))
def test_a_damaged_pdf_gives_pages_or_a_refusal(changes):
    data = bytearray(THREE)
    for place, value in changes:
        data[place % len(data)] = value
    try:
        with Document(bytes(data), options=PageOptions(dpi=20)) as document:
            outcome = document.page(-1).shape[2]
    except errors.QuadtextError as error:
        outcome = error.status
    assert outcome in (3, 400, 413, 415)


def test_an_image_that_mentions_pdf_is_an_image():
    assert Document(saved(sign(), "JPEG", comment="%PDF-1.4")).pages[0].width == 640


@pytest.mark.parametrize(
    ("add", "seconds", "cause"),
    [(pdfs.with_slow_page, 0.5, "0.5 s"), (pdfs.with_greedy_page, 15, "MB of memory")],
)
def test_a_page_that_takes_too_much_fails_alone(add, seconds, cause):
    pdf = add(typed("NORTH"))
    add_page(pdf, text_at("SOUTH", 40, 80))
    document = Document(written(pdf), Limits(pdf_page_seconds=seconds), streamed=True)
    with pytest.raises(errors.PageTooComplexError, match=f"page 2: .*{cause}"):
        document.page(1)
    assert document.page(0).min() == document.page(2).min() == 0


@pytest.mark.parametrize(("end", "cause"), [("crash", "crashed"), ("close", "closed")])
def test_a_crash_or_a_close_ends_the_drawing_and_spares_other_files(end, cause):
    document = Document(written(pdfs.with_slow_page(pikepdf.new())))
    before = {each: each.cpu_times().user for each in drawing_children()}
    with ThreadPoolExecutor(1) as pool:
        drawing = pool.submit(document.page, 0)
        [busy] = eventually(
            lambda: [c for c, was in before.items() if c.cpu_times().user > was + 0.1]
        )
        assert Document(THREE).page(0).min() == 0
        busy.kill() if end == "crash" else document.close()
        with pytest.raises(errors.QuadtextError, match=cause):
            drawing.result(5)
    assert not busy.is_running()


def test_a_script_without_a_main_guard_reads_a_pdf_and_leaves_nothing_behind(tmp_path):
    (tmp_path / "a.pdf").write_bytes(THREE)
    (tmp_path / "script.py").write_text(
        "import pathlib, psutil\n"
        "from quadtext.inputs.document import Document\n"
        "print(Document(pathlib.Path('a.pdf').read_bytes()).page(2).shape[0])\n"
        "print(*(child.pid for child in psutil.Process().children()))\n"
    )
    # The child must not import from the working folder, which may hold anything.
    (tmp_path / "run").mkdir()
    (tmp_path / "a.pdf").rename(tmp_path / "run/a.pdf")
    (tmp_path / "run/pypdfium2.py").write_text("raise SystemExit")
    done = subprocess.run(
        [sys.executable, "-W", "error", tmp_path / "script.py"],
        cwd=tmp_path / "run",
        env=os.environ | {"TMPDIR": str(tmp_path / "run")},
        capture_output=True,
        text=True,
    )
    height, child = map(int, done.stdout.split())
    assert (height, done.stderr, len(list((tmp_path / "run").iterdir()))) == (400, "", 2)
    eventually(lambda: not psutil.pid_exists(child) or psutil.Process(child).status() == "zombie")
