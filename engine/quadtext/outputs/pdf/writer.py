"""From pages and their words to a searchable PDF."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from quadtext.arrays import Floats
from quadtext.inputs.document import Document
from quadtext.inputs.pages import DecodedPage, PageInfo
from quadtext.inputs.pdf import POINTS_AN_INCH, PdfFile
from quadtext.outputs.pdf.embedding import embedded, most_bytes
from quadtext.outputs.pdf.picture import Picture
from quadtext.outputs.pdf.text_layer import TextLayer
from quadtext.schema import Result

_ASSUMED_DPI = 96
_SHORTEST_SIDE, _LONGEST_SIDE = 3, 14_400
_BYTES_A_PAGE, _SECONDS_A_PAGE = 200_000, 0.05


@dataclass(frozen=True, slots=True, eq=False)
class Backdrop:
    """What a page's text is laid on.

    matrix: (2, 3), from the page's pixels to the PDF's user space.
    letters: (N, 4), the boxes in that space of the characters that the page has already.
    picture: the image to make a page of, unless the file is a PDF.
    """

    matrix: Floats
    letters: Floats
    picture: Picture | None = None


def backdrop(page: DecodedPage) -> Backdrop:
    info = page.info
    if isinstance(page.source, PdfFile):
        unit, boxes = page.source.call("letters", info.number, memory=info.decode_bytes)
        letters = np.frombuffer(boxes, np.float32).reshape(-1, 4)
        return Backdrop(np.divide(unit, [info.width, info.height, 1]), letters)
    width, height = _size_in_points(info)
    matrix = np.array([[width / info.width, 0, 0], [0, -height / info.height, height]])
    return Backdrop(matrix, np.empty((0, 4)), embedded(page, (width, height)))


def _size_in_points(info: PageInfo) -> tuple[float, float]:
    size = np.multiply([info.width, info.height], info.stretch, dtype=float) * POINTS_AN_INCH
    size /= info.dpi * info.stretch[0] if info.dpi else _ASSUMED_DPI
    width, height = (size * min(_LONGEST_SIDE / size.max(), 1)).clip(_SHORTEST_SIDE).tolist()
    return width, height


def writing_bytes(document: Document) -> int:
    """The most memory that a searchable PDF takes, beyond that of reading its pages."""
    text = _BYTES_A_PAGE * len(document.pages)
    if isinstance(document.source, PdfFile):
        return document.source.base_bytes + 3 * (document.size + text)
    # The pictures are held three times: as they are made, in the PDF, and in the saved file.
    return 3 * (text + sum(most_bytes(document.source, page) for page in document.pages))


def searchable_pdf(pages: Iterable[tuple[Result, Backdrop]], document: Document) -> bytes:
    """Each result is that of one page."""
    layer, texts, pictures = TextLayer(), {}, []
    for result, ground in pages:
        content = layer.page(result, ground.matrix, ground.letters)
        texts[result.pages[0].number] = zlib.compress(content, 3) if content else b""
        pictures += [ground.picture] if ground.picture else []
    source = document.source
    if not isinstance(source, PdfFile):
        from quadtext.outputs.pdf.assembly import from_pictures  # pikepdf is slow to import.

        return from_pictures(pictures, list(texts.values()), layer.characters)
    if not layer.characters:
        return source.sandbox.data
    _, written = source.sandbox.call(
        "quadtext.outputs.pdf.assembly:over_original",
        texts,
        layer.characters,
        source.count,
        seconds=document.limits.pdf_page_seconds + _SECONDS_A_PAGE * source.count,
        memory=writing_bytes(document),
    )
    return bytes(written)
