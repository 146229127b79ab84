"""PDF files, as a viewer shows them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from quadtext.arrays import Pixels
from quadtext.inputs.images import image_format
from quadtext.inputs.pages import PageInfo
from quadtext.inputs.sandbox import CHILD_BYTES, Sandbox
from quadtext.schema import Limits

POINTS_AN_INCH = 72
# A page of text and drawings gets the first resolution, or up to the second for its pictures' sake.
_DRAWN_DPI, _PICTURE_DPI = 200, 300
# A scan is halved while it is both finer and larger than this.
_FINEST_SCAN_DPI, _LARGE_SCAN_PIXELS = 450, 16e6
_COARSEST_SCAN_DPI = 50
# The shares of the page that images must cover to make it a scan, and to count at all.
_SCAN_COVER, _LEAST_COVER = 0.5, 0.02
_MOST_AUTOMATIC_PIXELS = 80e6
# PDFium's allowance: for fonts and paths, and for each pixel of the page and its layers.
_BASE_BYTES, _BYTES_A_PIXEL = 200_000_000, 11
_BYTES_AN_IMAGE_PIXEL = {"CCITTFaxDecode": 1, "JBIG2Decode": 1, "JPXDecode": 24}
_BYTES_ANOTHER_IMAGE_PIXEL = 9


class _Image(NamedTuple):
    width: int
    height: int
    points_across: float
    points_down: float
    codec: str

    @property
    def area(self) -> float:
        return self.points_across * self.points_down

    @property
    def dpi(self) -> float:
        """Along its finer axis."""
        return POINTS_AN_INCH * max(self.width / self.points_across, self.height / self.points_down)


def is_pdf(start: bytes) -> bool:
    """Viewers allow some bytes before the header."""
    return b"%PDF-" in start[:1024] and not image_format(start)


class PdfFile:
    def __init__(self, data: bytes, limits: Limits, dpi: float | None) -> None:
        self.sandbox, self._limits, self._dpi = Sandbox(data), limits, dpi
        self.base_bytes = CHILD_BYTES + _BASE_BYTES + len(data)
        try:
            self.count: int = self.call("count", memory=self.base_bytes)[0]
        except BaseException:
            self.close()
            raise

    def describe(self, number: int) -> PageInfo:
        found, _ = self.call("survey", number, memory=self.base_bytes)
        images = [image for image in map(_Image._make, found["images"]) if image.area > 0]
        size = found["size"]
        dpi = self._dpi or _automatic_dpi(size[0] * size[1], images, found["drawn"])
        width, height = (max(round(side * dpi / POINTS_AN_INCH), 1) for side in size)
        decoded = sum(
            each.width
            * each.height
            * _BYTES_AN_IMAGE_PIXEL.get(each.codec, _BYTES_ANOTHER_IMAGE_PIXEL)
            for each in images
        )
        least = self.base_bytes + 2 * 3 * width * height
        wanted = self.base_bytes + _BYTES_A_PIXEL * width * height + decoded
        cost = max(least, min(wanted, self._limits.max_decode_bytes))
        return PageInfo(number, width, height, (dpi, dpi), True, cost)

    def decode(self, info: PageInfo) -> Pixels:
        _, rows = self.call("draw", info.number, info.width, info.height, memory=info.decode_bytes)
        return np.frombuffer(rows, np.uint8).reshape(info.height, info.width, 3)

    def call(self, name: str, *arguments: int, memory: int) -> tuple[Any, bytearray]:
        """Call a function of `pdfium` in a child process."""
        function, seconds = f"quadtext.inputs.pdfium:{name}", self._limits.pdf_page_seconds
        return self.sandbox.call(function, *arguments, seconds=seconds, memory=memory)

    def close(self) -> None:
        self.sandbox.close()


def _automatic_dpi(area: float, images: Sequence[_Image], drawn: bool) -> float:
    """`area` is in square points. `drawn` says that the page shows more than images."""
    square_inches = area / POINTS_AN_INCH**2
    # Some scanners store a page as many strips, or as a coarse ground under fine lettering.
    finest, covered = 0.0, 0.0
    for image in sorted(images, key=lambda image: -image.dpi):
        if covered < _LEAST_COVER:
            finest = image.dpi
        covered += image.area / area
    if covered < _SCAN_COVER:
        dpi = min(max(finest * (covered >= _LEAST_COVER), _DRAWN_DPI), _PICTURE_DPI)
    else:
        dpi = max(finest, _DRAWN_DPI if drawn else _COARSEST_SCAN_DPI)
        while dpi > _FINEST_SCAN_DPI and square_inches * dpi**2 > _LARGE_SCAN_PIXELS:
            dpi /= 2
    return min(dpi, math.sqrt(_MOST_AUTOMATIC_PIXELS / square_inches))
