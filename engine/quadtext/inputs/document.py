"""From a file's bytes to its chosen pages, within the limits."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Self, TypeVar

from quadtext.arrays import Pixels
from quadtext.errors import (
    BadImageError,
    DatasetError,
    PageTooComplexError,
    QuadtextError,
    TooLargeError,
)
from quadtext.inputs.images import ImageArray, ImageFile
from quadtext.inputs.pages import DecodedPage, PageInfo, PageSource
from quadtext.inputs.pdf import PdfFile, is_pdf
from quadtext.schema import Limits, PageOptions

T = TypeVar("T")
# Looking at all the pages of a file may take as long as drawing this many.
_SURVEY_PAGES = 4
_STREAM = "; stream it, with format=ndjson or a page at a time, or choose some with `pages`"
_CHOOSE = "; choose some with `pages`"


class Document:
    """A file whose pages have been measured and checked. None is decoded until it is asked for.

    `pages` describes the chosen pages, and the methods take an index into it. A `streamed` document
    has the wider limits, and a faulty page of it fails only when it is decoded.
    """

    def __init__(
        self,
        data: bytes | Pixels,
        limits: Limits | None = None,
        options: PageOptions | None = None,
        *,
        streamed: bool = False,
    ) -> None:
        self.limits, self._streamed = limits or Limits(), streamed
        options = options or PageOptions()
        self.source = _source(data, self.limits, options.dpi)
        self.size = len(data) if isinstance(data, bytes) else data.nbytes
        self.pages: list[PageInfo] = []
        self._faults: dict[int, QuadtextError] = {}
        try:
            self._survey(options.page_numbers(self.source.count))
            self.check_pixels(1)
        except BaseException:
            self.close()
            raise

    @property
    def page_count(self) -> int:
        """Of the whole file."""
        return self.source.count

    def _survey(self, numbers: list[int]) -> None:
        limits = self.limits
        most = limits.max_streamed_pages if self._streamed else limits.max_pages
        if len(numbers) > most:
            advice = _STREAM if len(numbers) <= limits.max_streamed_pages else _CHOOSE
            raise TooLargeError(
                f"there are {len(numbers):,} pages, over the limit of {most:,}{advice}"
            )
        seconds, began = _SURVEY_PAGES * limits.pdf_page_seconds, time.monotonic()
        for number in numbers:
            if self.pages and time.monotonic() - began > seconds:
                raise PageTooComplexError(
                    f"the pages take over the limit of {seconds:g} s to open{_CHOOSE}"
                )
            try:
                self.pages.append(self._on_page(number, self._describe, number))
            except QuadtextError as error:
                if not self._streamed or self.source.count == 1:
                    raise
                self._faults[number] = error
                self.pages.append(PageInfo(number, 0, 0))

    def _describe(self, number: int) -> PageInfo:
        page, limits = self.source.describe(number), self.limits
        if isinstance(self.source, ImageArray):
            return page
        if page.pixels > limits.max_pixels:
            raise TooLargeError(_over("the image has", page.pixels, limits.max_pixels))
        if page.peak_bytes > limits.max_decode_bytes:
            raise TooLargeError(
                f"the image takes {page.peak_bytes / 1e6:,.0f} MB of memory to decode, over the "
                f"limit of {limits.max_decode_bytes / 1e6:,.0f}; send it smaller, or as a JPEG"
            )
        return page

    def check_pixels(self, times: float) -> None:
        """Refuse the file if going over it so many times would pass a limit on pixels."""
        if isinstance(self.source, ImageArray):
            return
        limits, sizes = self.limits, [page.pixels * times for page in self.pages]
        scales = "" if times == 1 else "with these scales "
        if max(sizes) > limits.max_pixels:
            raise TooLargeError(_over(f"{scales}a page comes to", max(sizes), limits.max_pixels))
        most = limits.max_streamed_pixels if self._streamed else limits.max_pixels
        if sum(sizes) > most:
            what = f"{scales}the {len(sizes):,} pages come to"
            advice = _STREAM if sum(sizes) <= limits.max_streamed_pixels else _CHOOSE
            raise TooLargeError(_over(what, sum(sizes), most) + advice)

    def check_pages(self) -> None:
        """Raise the fault of the first page that is known to have one."""
        for fault in self._faults.values():
            raise fault

    def decode(self, index: int) -> DecodedPage:
        info = self.pages[index]
        if fault := self._faults.get(info.number):
            raise fault
        return DecodedPage(self._on_page(info.number, self.source.decode, info), info, self.source)

    def page(self, index: int) -> Pixels:
        return self.decode(index).pixels

    def _on_page(self, number: int, work: Callable[..., T], argument: object) -> T:
        try:
            return work(argument)
        except QuadtextError as error:
            kind, message = type(error), f"page {number}: " * (self.source.count > 1) + str(error)
        # A new error, raised outside that block: the first one's traceback holds the pixels, and
        # would keep them for as long as any reference cycle holds the error.
        raise _with_page(kind(message), number)

    def close(self) -> None:
        """Stop any drawing of a PDF's pages. Any thread may call it."""
        self.source.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _source(data: bytes | Pixels, limits: Limits, dpi: float | None) -> PageSource:
    if not isinstance(data, bytes):
        return ImageArray(data)
    if not data:
        raise BadImageError("the image is empty")
    check_size(len(data), limits)
    if is_pdf(data):
        return PdfFile(data, limits, dpi)
    return ImageFile(data, limits)


def check_size(size: int, limits: Limits) -> None:
    if size > limits.max_bytes:
        raise TooLargeError(f"the file has {size:,} bytes, over the limit of {limits.max_bytes:,}")


def _with_page(error: QuadtextError, number: int) -> QuadtextError:
    error.page = number
    return error


def _over(what: str, pixels: float, limit: int) -> str:
    return f"{what} {pixels / 1e6:,.1f} megapixels, over the limit of {limit / 1e6:,g}"


def load_first_page(path: Path) -> Pixels:
    """An image of a labelled set."""
    try:
        with Document(path.read_bytes(), options=PageOptions(pages="1")) as document:
            return document.page(0)
    except (QuadtextError, OSError) as error:
        raise DatasetError(f"{path}: {error}") from error
