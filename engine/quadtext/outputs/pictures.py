"""Pictures of results."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from quadtext import geometry
from quadtext.arrays import Pixels
from quadtext.schema import Word

_OUTLINE, _INK = (0, 230, 118), (0, 0, 0)


@lru_cache(maxsize=64)
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own font has no accented letters, so it is the last resort."""
    for name in ("DejaVuSans.ttf", "Arial.ttf", "arial.ttf"):
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def annotated(page: Pixels, words: Sequence[Word]) -> Image.Image:
    """The page with each word's quad, and its text above it."""
    image = Image.fromarray(page)
    pen, unit = ImageDraw.Draw(image), max(min(image.size) / 500, 1)
    for word in words:
        pen.line([*word.quad, word.quad[0]], _OUTLINE, round(1.6 * unit), joint="curve")
    for word in words:
        if word.text:
            quad = np.array(word.quad)
            font = _font(round(np.clip(0.55 * geometry.sides(quad)[1], 11, 16 * unit)))
            left, top = quad[np.argsort(quad[:, 1])[:2]].min(0).tolist()
            _, _, width, height = font.getbbox(word.text)
            x, y = max(min(left, image.width - width - 4), 0), max(top - height - 3, 0)
            pen.rectangle((x, y, x + width + 3, y + height + 2), _OUTLINE)
            pen.text((x + 2, y), word.text, _INK, font)
    return image
