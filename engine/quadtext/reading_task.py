"""What a request to read asks of each page, and how the pages become its result."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from quadtext.arrays import Pixels
from quadtext.detection.canvases import Box
from quadtext.errors import BadOptionError
from quadtext.inputs.document import Document
from quadtext.models.manifest import ModelFolder
from quadtext.outputs.page_text import PageText
from quadtext.outputs.reply import reply
from quadtext.pipeline import Pipeline
from quadtext.schema import Limits, Options, Page, Result
from quadtext.steps import Plan, Steps

ReadPage = tuple[Page, PageText]


class ReadingTask:
    """One request to read. Making it checks the options against the model and the limits."""

    def __init__(self, options: Options, model: ModelFolder, limits: Limits) -> None:
        self._options, self._pipeline = options, Pipeline(options, model, limits)
        self._region_seen = False

    def check(self, document: Document) -> None:
        document.check_pixels(sum(scale**2 for scale in set(self._options.scales or [1])))

    def plan(self, page: Pixels) -> Plan[ReadPage]:
        size = Page(width=page.shape[1], height=page.shape[0])
        left, top, right, bottom = self._region(size)
        pixels = page[top:bottom, left:right]
        self._region_seen |= bool(pixels.size)
        return Plan(pixels, self._steps(pixels, size, (left, top)))

    def result(self, pages: Sequence[ReadPage]) -> Result:
        if not self._region_seen:
            size = f"{pages[0][0].width} by {pages[0][0].height}"
            raise BadOptionError(
                f"option 'region': it is empty once clipped to the image, of {size}"
            )
        return reply(pages, characters=self._options.characters)

    def _region(self, size: Page) -> Box:
        box = self._options.region or (0, 0, size.width, size.height)
        left, top, right, bottom = np.clip(box, 0, [size.width, size.height] * 2)
        return math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom)

    def _steps(self, pixels: Pixels, size: Page, origin: tuple[int, int]) -> Steps[ReadPage]:
        if not pixels.size:
            return size, PageText()
        text = yield from self._pipeline.read(pixels)
        limit, shift = np.array([size.width, size.height], np.float32), np.array(origin, np.float32)
        words, unread = (
            [replace(word, quad=(word.quad + shift).clip(0, limit)) for word in each]
            for each in (text.words, text.unread)
        )
        return size, replace(text, words=words, unread=unread)
