"""The calls to PDFium. They run only in a child process; see `sandbox`."""

import ctypes
import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import pypdfium2
from pypdfium2 import PdfBitmap, PdfDocument, PdfMatrix, PdfPage, raw

from quadtext.errors import BadImageError, EncryptedPdfError
from quadtext.inputs.sandbox_child import OpenFile

# PDFium keeps what it has parsed and decoded until the document is closed, so it is opened afresh.
_USES_PER_OPENING = 16
_DEEPEST_FORM = 16
_WHITE = 0xFFFFFFFF
# PDFium rounds an image's edges outwards, so the least error would stretch a scan by one pixel and
# blur it. The page is drawn this many pixels inside the bitmap's edges.
_INSET = 0.1


def _document(file: OpenFile) -> PdfDocument:
    if file.parsed is not None and file.uses >= _USES_PER_OPENING:
        file.parsed.close()
        file.parsed = None
    if file.parsed is None:
        file.parsed, file.uses = opened(file.data), 0
    file.uses += 1
    return file.parsed


def opened(data: bytes) -> PdfDocument:
    try:
        document = PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise EncryptedPdfError(
                "the PDF is encrypted and needs a password: save a copy without one"
            ) from None
        if error.err_code == raw.FPDF_ERR_SECURITY:
            raise EncryptedPdfError(
                "the PDF is encrypted by a certificate or rights management: save a plain copy"
            ) from None
        raise BadImageError("the PDF is damaged or cut short, or has no pages") from None
    document.init_forms()
    if document.formenv:
        raw.FPDF_SetFormFieldHighlightAlpha(document.formenv, 0)
    return document


@contextmanager
def loaded(document: PdfDocument, number: int) -> Iterator[PdfPage]:
    try:
        page = document[number - 1]
    except pypdfium2.PdfiumError:
        raise BadImageError("the PDF is damaged or cut short: the page cannot be loaded") from None
    with closing(page):
        yield page


def count(file: OpenFile) -> tuple[int, bytes]:
    return len(_document(file)), b""


def survey(file: OpenFile, number: int) -> tuple[dict[str, Any], bytes]:
    """A page's size in points, its images, and whether it shows anything else."""
    with loaded(_document(file), number) as page:
        images, drawn = [], raw.FPDFPage_GetAnnotCount(page) > 0
        for item, kind, matrix in _objects(page):
            if kind == raw.FPDF_PAGEOBJ_IMAGE:
                images.append(_image(item, matrix))
            elif kind == raw.FPDF_PAGEOBJ_TEXT and not drawn:
                mode = raw.FPDFTextObj_GetTextRenderMode(item)
                drawn = mode != raw.FPDF_TEXTRENDERMODE_INVISIBLE
            else:
                drawn = True
        return {"size": page.get_size(), "images": images, "drawn": drawn}, b""


def _objects(
    parent: Any, outer: PdfMatrix | None = None, depth: int = 0
) -> Iterator[tuple[Any, int, PdfMatrix | None]]:
    """Each object of a page or form, with its type and, for an image, its matrix on the page."""
    size, get = raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject
    if depth:
        size, get = raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject
    for index in range(size(parent)):
        item, matrix = get(parent, index), None
        kind = raw.FPDFPageObj_GetType(item)
        if kind in (raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM):
            own = raw.FS_MATRIX()
            raw.FPDFPageObj_GetMatrix(item, own)
            matrix = PdfMatrix.from_raw(own).multiply(outer or PdfMatrix())
        if kind == raw.FPDF_PAGEOBJ_FORM and depth < _DEEPEST_FORM:
            yield from _objects(item, matrix, depth + 1)
        else:
            yield item, kind, matrix


def _image(item: Any, matrix: PdfMatrix) -> tuple[int, int, float, float, str]:
    """Its width and height in pixels, the same in points, and its last filter."""
    width, height, name = ctypes.c_uint(), ctypes.c_uint(), ctypes.create_string_buffer(32)
    raw.FPDFImageObj_GetImagePixelSize(item, width, height)
    last = raw.FPDFImageObj_GetImageFilterCount(item) - 1
    raw.FPDFImageObj_GetImageFilter(item, last, name, len(name))
    across, down = math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)
    return width.value, height.value, across, down, name.value.decode("latin-1")


def draw(file: OpenFile, number: int, width: int, height: int) -> tuple[None, memoryview]:
    """The page as rows of RGB, with its annotations and the values of its form fields."""
    document = _document(file)
    pixels = bytearray(3 * width * height)
    buffer = (ctypes.c_ubyte * len(pixels)).from_buffer(pixels)
    bitmap = PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGR, True, buffer)
    with loaded(document, number) as page, closing(bitmap):
        raw.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, _WHITE)
        flags = raw.FPDF_ANNOT | raw.FPDF_REVERSE_BYTE_ORDER
        across, down = page.get_size()
        scales = (width - 2 * _INSET) / across, (height - 2 * _INSET) / down
        matrix = PdfMatrix().scale(*scales).translate(_INSET, _INSET).to_raw()
        raw.FPDF_RenderPageBitmapWithMatrix(
            bitmap, page, matrix, raw.FS_RECTF(0, 0, width, height), flags
        )
        if document.formenv:
            raw.FPDF_FFLDraw(document.formenv, bitmap, page, 0, 0, width, height, 0, flags)
        white_row = b"\xff" * 3 * width
        if all(pixels.startswith(white_row, at) for at in range(0, len(pixels), len(white_row))):
            _check_images(page)
    return None, memoryview(pixels)


def _check_images(page: PdfPage) -> None:
    """PDFium leaves out an image that it cannot decode, which would pass for a blank page."""
    for item, kind, _ in _objects(page):
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            if not (bitmap := raw.FPDFImageObj_GetBitmap(item)):
                raise BadImageError("the PDF is damaged: the page's image cannot be decoded")
            raw.FPDFBitmap_Destroy(bitmap)


def letters(file: OpenFile, number: int) -> tuple[list[list[float]], bytes]:
    """The (2, 3) matrix from the page as a unit square to user space, and the text that it has.

    The bytes are float32 boxes in user space, one for each character that can be searched for.
    """
    with loaded(_document(file), number) as page:
        (x, y), right, below = (_to_user_space(page, *at) for at in ((0, 0), (1, 0), (0, 1)))
        matrix = [[right[0] - x, below[0] - x, x], [right[1] - y, below[1] - y, y]]
        if not raw.FPDFPage_GetAnnotCount(page):
            return matrix, _letter_boxes(page)
    # Viewers search form fields and annotations too. Flattening makes them text, on a spare copy.
    with closing(opened(file.data)) as copy:
        with loaded(copy, number) as page:
            raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
        with loaded(copy, number) as page:
            return matrix, _letter_boxes(page)


def _to_user_space(page: PdfPage, across: int, down: int) -> tuple[float, float]:
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDF_DeviceToPage(page, 0, 0, 1, 1, 0, across, down, x, y)
    return x.value, y.value


def _letter_boxes(page: PdfPage) -> bytes:
    boxes, box = bytearray(), raw.FS_RECTF()
    with closing(page.get_textpage()) as owner:
        text = owner.raw
        for index in range(raw.FPDFText_CountChars(text)):
            if (
                raw.FPDFText_GetUnicode(text, index) > ord(" ")
                and not raw.FPDFText_HasUnicodeMapError(text, index)
                and raw.FPDFText_GetLooseCharBox(text, index, box)
            ):
                boxes += bytes(box)
    return bytes(boxes)
