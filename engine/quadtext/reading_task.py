"""What a request to read asks of each page, and how the pages become its result."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from quadtext.arrays import Floats, Pixels
from quadtext.detection.canvases import Box
from quadtext.errors import BadOptionError
from quadtext.inputs.document import Document
from quadtext.inputs.orientation import for_reading
from quadtext.inputs.pages import DecodedPage, PageInfo
from quadtext.models.manifest import ModelFolder
from quadtext.outputs import markup
from quadtext.outputs.page_text import PageText
from quadtext.outputs.pdf.writer import Backdrop, backdrop, searchable_pdf, writing_bytes
from quadtext.outputs.reply import reply, reply_json
from quadtext.pipeline import Pipeline
from quadtext.schema import Limits, Options, Page, Result
from quadtext.steps import Plan, Steps


@dataclass(frozen=True, slots=True, eq=False)
class ReadPage:
    """`backdrop` is there only for a searchable PDF."""

    page: Page
    text: PageText
    backdrop: Backdrop | None = None


class ReadingTask:
    """One request to read. Making it checks the options against the model and the limits."""

    def __init__(self, options: Options, model: ModelFolder, limits: Limits) -> None:
        self.options, self._pipeline = options, Pipeline(options, model, limits)
        if not options.recognize and options.format in ("text", "pdf"):
            raise BadOptionError(f"option 'recognize': format={options.format} needs the text")

    def check(self, document: Document) -> None:
        document.check_pixels(sum(scale**2 for scale in set(self.options.scales or [1])))
        sound = [page for page in document.pages if page.pixels]
        boxes = list(map(self._region, sound))
        if sound and not any(left < right and top < bottom for left, top, right, bottom in boxes):
            size = f"{sound[0].width} by {sound[0].height}"
            raise BadOptionError(
                f"option 'region': it is empty once clipped to the image, of {size}"
            )

    def plan(self, page: DecodedPage | Pixels) -> Plan[ReadPage]:
        if not isinstance(page, DecodedPage):
            page = Document(page).decode(0)
        ground = backdrop(page) if self.options.format == "pdf" else None
        blank = ReadPage(page.info.page, PageText(), ground)
        left, top, right, bottom = self._region(page.info)
        pixels, back = page.pixels[top:bottom, left:right], np.eye(2, 3, dtype=np.float32)
        if pixels.size and (page.info.turn, page.info.stretch) != (1, (1, 1)):
            pixels, back = for_reading(pixels, page.info)
        back[:, 2] += left, top
        return Plan(pixels, self._steps(pixels, back, blank))

    def result(self, pages: Iterable[ReadPage]) -> Result:
        return reply(((each.page, each.text) for each in pages), characters=self.options.characters)

    def write(self, pages: Iterable[ReadPage], document: Document) -> Iterator[bytes]:
        """The file of the chosen format, in parts. Only JSON and PDF wait for the last page.

        A stream, which has lines for the pages that fail, is written with `outputs.ndjson`.
        """
        results = (self.result([page]) for page in pages)
        match self.options.format:
            case "json":
                texts = ((each.page, each.text) for each in pages)
                yield reply_json(texts, characters=self.options.characters)
            case "text":
                yield from (f"{result.text}\n".encode() for result in results if result.text)
            case "hocr":
                yield from markup.hocr(results)
            case "alto":
                yield from markup.alto(results)
            case "pdf":
                laid = ((self.result([page]), page.backdrop) for page in pages if page.backdrop)
                yield searchable_pdf(laid, document)
            case other:
                raise ValueError(f"{other} is written a line at a time")

    def write_bytes(self, document: Document) -> int:
        """The memory that the format takes beyond the words themselves."""
        return writing_bytes(document) if self.options.format == "pdf" else 0

    def _region(self, page: PageInfo) -> Box:
        box = self.options.region or (0, 0, page.width, page.height)
        limits = page.width, page.height, page.width, page.height
        left, top, right, bottom = (
            min(max(x, 0), most) for x, most in zip(box, limits, strict=True)
        )
        return math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom)

    def _steps(self, pixels: Pixels, back: Floats, blank: ReadPage) -> Steps[ReadPage]:
        """`back` is the (2, 3) matrix from these pixels to the page's."""
        if not pixels.size:
            return blank
        text = yield from self._pipeline.read(pixels)
        limit = np.array([blank.page.width, blank.page.height], np.float32)
        found, count = [*text.words, *text.unread], len(text.words)
        points = np.array([word.quad for word in found]).reshape(-1, 2)
        quads = (points @ back[:, :2].T + back[:, 2]).clip(0, limit).reshape(-1, 4, 2)
        moved = [replace(word, quad=quad) for word, quad in zip(found, quads, strict=True)]
        return replace(blank, text=replace(text, words=moved[:count], unread=moved[count:]))
