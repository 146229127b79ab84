"""PDFs with words at known places, and Poppler's view of a PDF."""

import io
import shutil
import subprocess
import zlib
from xml.etree import ElementTree

import numpy as np
import pikepdf
import pytest
from pikepdf import Dictionary, Name
from PIL import Image

HELVETICA = {"/Type": Name.Font, "/Subtype": Name.Type1, "/BaseFont": Name.Helvetica}


def text_at(text, x, y, size=14):
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET\n"


def fonts():
    return Dictionary(Font=Dictionary(F=Dictionary(HELVETICA)))


def add_page(pdf, content="", size=(216, 144), scan=None, **entries):
    """`scan` is an image to fill the page with, under the content."""
    page = pdf.add_blank_page(page_size=size)
    page.Resources = fonts()
    if scan:
        image = pdf.make_stream(
            zlib.compress(scan.convert("L").tobytes(), 1),
            Filter=Name.FlateDecode,
            Subtype=Name.Image,
            Width=scan.width,
            Height=scan.height,
            ColorSpace=Name.DeviceGray,
            BitsPerComponent=8,
        )
        page.Resources.XObject = Dictionary(Scan=image)
        content = f"q {size[0]} 0 0 {size[1]} 0 0 cm /Scan Do Q\n{content}"
    page.Contents = pdf.make_stream(content.encode())
    for name, value in entries.items():
        page[f"/{name}"] = value
    return page


def written(pdf, **options):
    file = io.BytesIO()
    pdf.save(file, **options)
    return file.getvalue()


def one_page(*arguments, **entries):
    pdf = pikepdf.new()
    add_page(pdf, *arguments, **entries)
    return written(pdf)


def typed(*texts):
    """A page for each text."""
    pdf = pikepdf.new()
    for text in texts:
        add_page(pdf, text_at(text, 40, 80))
    return pdf


def form(pdf, content, box=(0, 0, 216, 144), resources=None):
    resources = fonts() if resources is None else resources
    return pdf.make_stream(content.encode(), Subtype=Name.Form, BBox=list(box), Resources=resources)


def with_slow_page(pdf):
    """Add a page that is quick to parse and takes minutes to draw."""
    page = add_page(pdf, "/Faint gs " + "0 0 m 2000 9 l 1990 2000 l 3 1990 l f " * 40_000)
    page.Resources.ExtGState = Dictionary(Faint=Dictionary(ca=0.5, BM=Name.Difference))
    page.MediaBox = [0, 0, 700, 700]
    return pdf


def with_greedy_page(pdf):
    """Add a page whose nested forms PDFium expands into a thousand million paths."""
    inner = form(pdf, "0 0 1 1 re f " * 1000)
    for _ in range(2):
        inner = form(pdf, "/In Do " * 1000, resources=Dictionary(XObject=Dictionary(In=inner)))
    add_page(pdf, "/In Do").Resources.XObject = Dictionary(In=inner)
    return pdf


def poppler(program, data, *arguments):
    if not shutil.which(program):
        pytest.skip(f"needs {program}, of poppler-utils")
    done = subprocess.run([program, *arguments], input=data, capture_output=True, check=True)
    assert not done.stderr.replace(b"no word list\n", b"")
    return done.stdout


def rendering(data, dpi=72, page=1):
    arguments = "-cropbox", "-r", str(dpi), "-f", str(page), "-l", str(page), "-"
    return np.asarray(Image.open(io.BytesIO(poppler("pdftoppm", data, *arguments))))


def words_in(data, dpi=72):
    """For each page, pdftotext's words, each with its centre in pixels of the rendering."""
    tree = ElementTree.fromstring(poppler("pdftotext", data, "-cropbox", "-bbox", "-", "-"))

    def centre(word):
        return [sum(float(word.get(a + e)) for e in ("Min", "Max")) * dpi / 144 for a in "xy"]

    pages = tree.iterfind(".//{*}page")
    return [[(word.text, centre(word)) for word in page] for page in pages]
