"""hOCR 1.2 and ALTO 4. Each writer takes one result for each page, and yields a page at a time."""

import math
import re
from collections.abc import Iterable, Iterator
from html import escape

from quadtext import __version__
from quadtext.schema import Block, Line, Page, Quad, Result, Word

_XML = '<?xml version="1.0" encoding="UTF-8"?>\n'
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_HOCR_HEAD = f"""{_XML}<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml">
<head>
<title>Text read by quadtext</title>
<meta http-equiv="Content-Type" content="text/html; charset=utf-8"/>
<meta name="ocr-system" content="quadtext {__version__}"/>
<meta name="ocr-capabilities"
 content="ocr_page ocr_carea ocr_par ocr_line ocrx_word ocrp_poly ocrp_wconf"/>
</head>
<body>
"""
_ALTO_HEAD = f"""{_XML}<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#"
 xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
 xsi:schemaLocation="http://www.loc.gov/standards/alto/ns-v4#
 http://www.loc.gov/standards/alto/v4/alto-4-2.xsd">
<Description>
<MeasurementUnit>pixel</MeasurementUnit>
<Processing ID="reading"><processingSoftware>
<softwareName>quadtext</softwareName><softwareVersion>{__version__}</softwareVersion>
</processingSoftware></Processing>
</Description>
<Layout>
"""


def hocr(results: Iterable[Result]) -> Iterator[bytes]:
    yield _HOCR_HEAD.encode()
    for result in results:
        yield "\n".join(_hocr_page(result)).encode()
    yield b"</body>\n</html>\n"


def _hocr_page(result: Result) -> Iterator[str]:
    page = result.pages[0]
    title = f"bbox 0 0 {page.width} {page.height}; ppageno {page.number - 1}"
    if page.dpi:
        title += f"; scan_res {page.dpi:.0f} {page.dpi_y or page.dpi:.0f}"
    yield f'<div class="ocr_page" id="page_{page.number}" title="{title}">'
    for b, (block, lines) in enumerate(_tree(result), 1):
        name, box = f"{page.number}_{b}", _bbox(block.quad, page)
        yield f'<div class="ocr_carea" id="block_{name}" title="{box}">'
        yield f'<p class="ocr_par" id="par_{name}" title="{box}">'
        for n, (line, words) in enumerate(lines, 1):
            quarter = round(_angle(line.quad) / 90) % 4 * 90
            title = _bbox(line.quad, page) + f"; textangle {quarter}" * bool(quarter)
            yield f'<span class="ocr_line" id="line_{name}_{n}" title="{title}">'
            for w, word in enumerate(words, 1):
                corners = " ".join(f"{x:.0f} {y:.0f}" for x, y in word.quad)
                title = f"{_bbox(word.quad, page)}; x_wconf {100 * word.score:.0f}; poly {corners}"
                start = f'<span class="ocrx_word" id="word_{name}_{n}_{w}" title="{title}">'
                yield f"{start}{_escaped(word.text)}</span>"
            yield "</span>"
        yield "</p>\n</div>"
    yield "</div>\n"


def alto(results: Iterable[Result]) -> Iterator[bytes]:
    yield _ALTO_HEAD.encode()
    for result in results:
        yield "\n".join(_alto_page(result)).encode()
    yield b"</Layout>\n</alto>\n"


def _alto_page(result: Result) -> Iterator[str]:
    page = result.pages[0]
    size = f'WIDTH="{page.width}" HEIGHT="{page.height}"'
    yield f'<Page ID="page_{page.number}" PHYSICAL_IMG_NR="{page.number}" {size}>'
    yield f'<PrintSpace HPOS="0" VPOS="0" {size}>'
    for b, (block, lines) in enumerate(_tree(result), 1):
        name, place = f"{page.number}_{b}", _place(block.quad, page)
        yield f'<TextBlock ID="block_{name}" {place} ROTATION="{_angle(block.quad):.1f}">'
        for n, (line, words) in enumerate(lines, 1):
            yield f'<TextLine ID="line_{name}_{n}" {_place(line.quad, page)}>'
            for w, word in enumerate(words, 1):
                corners = " ".join(f"{x:.0f},{y:.0f}" for x, y in word.quad)
                yield (
                    f'{"<SP/>" * (w > 1)}<String ID="word_{name}_{n}_{w}" {_place(word.quad, page)}'
                    f' CONTENT="{_escaped(word.text)}" WC="{word.score:.4f}">'
                    f'<Shape><Polygon POINTS="{corners}"/></Shape></String>'
                )
            yield "</TextLine>"
        yield "</TextBlock>"
    yield "</PrintSpace>\n</Page>\n"


def _tree(result: Result) -> list[tuple[Block, list[tuple[Line, list[Word]]]]]:
    lines = [(line, list[Word]()) for line in result.lines]
    for word in result.words:
        lines[word.line][1].append(word)
    blocks = [(block, list[tuple[Line, list[Word]]]()) for block in result.blocks]
    for line, words in lines:
        blocks[line.block][1].append((line, words))
    return blocks


def _escaped(text: str | None) -> str:
    return escape(_NOT_XML.sub("\ufffd", text or ""))


def _angle(quad: Quad) -> float:
    (x, y), (x_end, y_end) = quad[:2]
    return math.degrees(math.atan2(y - y_end, x_end - x))


def _bounds(quad: Quad, page: Page) -> tuple[int, int, int, int]:
    xs, ys = zip(*quad, strict=True)
    right, bottom = min(math.ceil(max(xs)), page.width), min(math.ceil(max(ys)), page.height)
    return max(math.floor(min(xs)), 0), max(math.floor(min(ys)), 0), right, bottom


def _bbox(quad: Quad, page: Page) -> str:
    return "bbox {} {} {} {}".format(*_bounds(quad, page))


def _place(quad: Quad, page: Page) -> str:
    left, top, right, bottom = _bounds(quad, page)
    return f'HPOS="{left}" VPOS="{top}" WIDTH="{right - left}" HEIGHT="{bottom - top}"'
