"""A line of print among its neighbours, for the recogniser."""

import random

import cv2
import numpy as np
from PIL import Image, ImageDraw

from quadtext import geometry
from quadtext.arrays import Floats, Pixels
from quadtext.training.synthetic import media
from quadtext.training.synthetic.fonts import EM, Font


def printed_line(
    rng: random.Random, font: Font, words: list[str], *, till: bool = False
) -> tuple[Pixels, Floats] | None:
    """A picture of the words among other print, and the quad that a detector might give them.

    `till` builds the letters of a printer's coarse dots. None if the font draws nothing.
    """
    size = rng.randint(11, 18) if till else round(11 * 3.3 ** rng.random())
    ink = _ink(rng, font, words, size, smooth=not till and (size < 14 or rng.random() > 0.04))
    if till:
        ink, size = media.dotted(rng, ink), 3 * size
    left, top, width, height = cv2.boundingRect(ink)
    if not width:
        return None
    # The box of a lone dash or stop is as high as that of a letter.
    spare = max(0.5 * size - height, 0) / 2
    box = left, top - spare, left + width, top + height + spare
    ink, room = _among_other_print(rng, ink, (left, left + width), size)
    _add_rules(rng, ink, box, size)
    return media.captured(rng, ink, size, till=till), _outline(rng, box, size, room)


def _ink(rng: random.Random, font: Font, words: list[str], size: int, *, smooth: bool) -> Pixels:
    space = font.space * size / EM
    monospaced = space > 0.45 * size
    gap = space * (
        1 if monospaced else rng.choice([1, 1, rng.uniform(0.7, 1.1), rng.uniform(1, 2.6)])
    )
    tracking = size * rng.uniform(-0.04, 0.16) * (rng.random() < 0.08 and "".join(words).isascii())
    image = Image.new(
        "L", (round(size * (1.3 * len("".join(words)) + 3 * len(words) + 5)), 4 * size)
    )
    pen, x = ImageDraw.Draw(image), 2 * size + rng.random()
    pen.fontmode = "L" if smooth else "1"
    for word in words:
        for part in word if tracking else [word]:
            x = font.write(pen, x, round(2.35 * size), part, size) + tracking
        x += gap + 2 * max(tracking, 0) + size * rng.uniform(0.3, 1.6) * (rng.random() < 0.08)
    return np.array(image)[:, : round(x) + 2 * size]


def _among_other_print(
    rng: random.Random, ink: Pixels, ends: tuple[int, int], size: int
) -> tuple[Pixels, list[float]]:
    """Copies of the line stand above, below and beside it. Also gives the room at each end."""
    page, room, (left, right) = ink.copy(), [1.2 * size] * 2, ends
    gap = round(size * rng.uniform(0.3, 0.6))
    if rng.random() < 0.2 and right - left > size > 0 < left - gap - size:
        page[:, left - gap - size : left - gap] = ink[:, right - size : right]
        room[0] = gap + 0.05 * size
    if rng.random() < 0.2 and right - left > size and right + gap + size < ink.shape[1]:
        page[:, right + gap : right + gap + size] = ink[:, left : left + size]
        room[1] = gap + 0.05 * size
    leading = round(size * rng.uniform(1.02, 1.45))
    for step in (-leading, leading):
        if rng.random() < 0.55:
            np.maximum(page, np.roll(ink, (step, rng.randrange(ink.shape[1])), (0, 1)), out=page)
    return page, room


def _add_rules(rng: random.Random, ink: Pixels, box: tuple[float, ...], size: int) -> None:
    """An underline, a strike-through, or the borders of a table's cell."""
    left, top, right, bottom = box
    level, stroke = rng.choice([255, 255, rng.randint(50, 255)]), 1 + (rng.random() < size / 70)

    def rule(*points: float) -> None:
        x, y, x_end, y_end = map(round, points)
        cv2.line(ink, (x, y), (x_end, y_end), (level,), stroke)

    kind, reach = rng.random(), rng.choice([0, 2 * size])
    if kind < 0.09:
        y = size * rng.uniform(2.38, 2.62)
        rule(left - reach, y, right + reach, y + rng.choice([0, 0, rng.gauss(0, 0.06 * size)]))
    elif kind < 0.1 and size > 15:
        rule(left, 2.05 * size, right, 2.05 * size)
    elif kind < 0.22:
        for y in (top - size * rng.uniform(0.1, 0.5), bottom + size * rng.uniform(0.1, 0.5)):
            if rng.random() < 0.7:
                rule(0, y, ink.shape[1], y)
        for x in (left - size * rng.uniform(0.15, 0.8), right + size * rng.uniform(0.15, 0.8)):
            if rng.random() < 0.6:
                rule(x, 0, x, len(ink))


def _outline(rng: random.Random, box: tuple[float, ...], size: int, room: list[float]) -> Floats:
    left, top, right, bottom = box
    before, after = (min(size * rng.choice([0.6, 0.6, 1.2]) * rng.random(), most) for most in room)
    loose = rng.choice([0.16, 0.16, 0.3, 0.45])
    above, below = (size * rng.uniform(0.01, loose) for _ in range(2))
    quad = geometry.rectangle(left - before, top - above, right + after, bottom + below)
    slope = rng.uniform(-1, 1) * (min(above, below) + 0.04 * size) * (rng.random() < 0.5)
    quad[:, 1] += slope * geometry.CORNER_SIGNS[:, 0]
    quad[:, 0] += rng.gauss(0, 0.04 * size) * geometry.CORNER_SIGNS[:, 1] * (rng.random() < 0.3)
    return quad
