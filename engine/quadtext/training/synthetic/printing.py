"""A line of print among its neighbours, for the recogniser."""

import random

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats, Pixels
from quadtext.training.synthetic import media
from quadtext.training.synthetic.fonts import Font
from quadtext.training.synthetic.line_setting import SetLine, set_line
from quadtext.training.synthetic.line_texts import LineText
from quadtext.training.synthetic.painting import stamp

# Pixels of paper beyond the quad, so that blur finds no edge inside it.
_BLEED = 2


def printed_line(rng: random.Random, font: Font, line: LineText) -> tuple[Pixels, Floats]:
    """A picture of text that the font covers, and the quad that a detector might give it."""
    medium = media.any_medium(rng, till=line.till, old=line.style == "form")
    medium = media.on_screen if line.on_screen else medium
    drawn = _set_for(rng, font, line, medium)
    size, (height, width) = drawn.size, drawn.ink.shape
    gap = round(size * rng.uniform(0.3, 0.6))
    beside = [width > size and line.style != "segment" and rng.random() < 0.2 for _ in range(2)]
    quad = _outline(rng, drawn, [gap + 0.05 * size if each else 1.2 * size for each in beside])
    left, top, right, bottom = map(round, geometry.bounds(quad).tolist())
    page = np.zeros((bottom - top + 2 * _BLEED, right - left + 2 * _BLEED), np.uint8)
    x, y = _BLEED - left, _BLEED - top
    stamp(page, drawn.ink, x, y)
    # Copies of the line stand beside it, above it and below it.
    for shown, step in zip(beside, (-width - gap, width + gap), strict=True):
        if shown:
            stamp(page, drawn.ink, x + step, y)
    leading = max(round(size * rng.uniform(1.02, 1.45)), height)
    for step in (-leading, leading):
        if rng.random() < 0.55:
            stamp(page, drawn.ink, x + rng.randint(-width // 2, width // 2), y + step)
    _add_rules(rng, page, drawn, (x, y), line)
    return medium(rng, page, size), quad + np.array([x, y], np.float32)


def _set_for(rng: random.Random, font: Font, line: LineText, medium: media.Medium) -> SetLine:
    """The line at a size, and with the hinting, that the medium has."""
    if line.till and rng.random() < 0.5:
        coarse = set_line(rng, font, line, rng.randint(12, 18), "bitmap")
        size = rng.randint(15, 34)
        scale = size / coarse.size
        ink = _scaled(media.dotted(rng, coarse.ink), scale / 3)
        return SetLine(ink, scale * coarse.baseline, size)
    # Accents, and the points of a display, need more pixels than letters do.
    least = 22 if line.style == "segment" else 11 if line.text.isascii() else 13
    size = round(least * (32 / least) ** rng.random())
    if medium is media.photocopied:
        size = rng.randint(20, 28)
    elif medium is media.on_screen and size < 21 and rng.random() < 0.5:
        bitmap = size > 13 and rng.random() < 0.1
        return set_line(rng, font, line, size, "bitmap" if bitmap else "hinted")
    elif medium is media.photographed:
        size += 4
    return set_line(rng, font, line, size, "outline")


def _scaled(ink: Pixels, scale: float) -> Pixels:
    shape = [max(round(side * scale), 1) for side in ink.shape[::-1]]
    return cv2.resize(ink, shape, interpolation=cv2.INTER_AREA)


def _add_rules(
    rng: random.Random, page: Pixels, drawn: SetLine, corner: tuple[int, int], line: LineText
) -> None:
    """An underline, a strike-through, or the borders of a table's cell."""
    size, (left, top) = drawn.size, corner
    bottom, right = top + drawn.ink.shape[0], left + drawn.ink.shape[1]
    level, stroke = rng.choice([255, 255, rng.randint(50, 255)]), 1 + (rng.random() < size / 70)

    def rule(*points: float) -> None:
        x, y, x_end, y_end = map(round, points)
        cv2.line(page, (x, y), (x_end, y_end), (level,), stroke)

    kind, reach = rng.random(), rng.choice([0, 2 * size])
    if rng.random() < (0.3 if line.style == "form" else 0.07):
        if "_" in line.text:  # It would hide them.
            return
        y = top + drawn.baseline + size * rng.uniform(0.02, 0.27)
        # On a form, the rule of a field starts after its label.
        start = rng.uniform(left, right) if rng.random() < 0.25 else left - reach
        rule(start, y, right + reach, y + rng.choice([0, 0, rng.gauss(0, 0.06 * size)]))
    elif kind < 0.006 and size > 15 and "-" not in line.text:
        y = top + drawn.baseline - 0.3 * size
        rule(left, y, right, y)
    elif kind < 0.14:
        for y in (top - size * rng.uniform(0.1, 0.5), bottom + size * rng.uniform(0.1, 0.5)):
            if rng.random() < 0.7:
                rule(0, y, page.shape[1], y)
        for x in (left - size * rng.uniform(0.15, 0.8), right + size * rng.uniform(0.15, 0.8)):
            if rng.random() < 0.6:
                rule(x, 0, x, len(page))


def _outline(rng: random.Random, drawn: SetLine, room: list[float]) -> Floats:
    """A quad around the ink, with no more than `room` before it and after it."""
    size, (height, width) = drawn.size, drawn.ink.shape
    before, after = (min(size * rng.choice([0.6, 0.6, 1.2]) * rng.random(), most) for most in room)
    loose = rng.choice([0.12, 0.18, 0.18, 0.3, 0.45])
    above, below = (size * rng.uniform(0.01, loose) for _ in range(2))
    slope = rng.uniform(-1, 1) * (min(above, below) + 0.04 * size) * (rng.random() < 0.5)
    shear = rng.gauss(0, 0.05 * size) * (rng.random() < 0.3)
    # The box of a lone dash or stop is as high as that of a letter.
    top = min(drawn.baseline - 0.5 * size, 0) - above
    bottom = max(drawn.baseline, height) + below
    left, right = -before - abs(shear), width + after + abs(shear)
    corners = [
        [left - shear, top - slope],
        [right - shear, top + slope],
        [right + shear, bottom + slope],
        [left + shear, bottom - slope],
    ]
    return np.array(corners, np.float32)
