"""Lines of print, as a screen, a scanner, a fax machine or a phone's camera gives them."""

import random

import cv2
import numpy as np
from PIL import Image, ImageDraw

from quadtext import geometry
from quadtext.arrays import Floats, Pixels
from quadtext.training.data import augmentation
from quadtext.training.synthetic import painting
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
        ink, size = _dotted(rng, ink), 3 * size
    left, top, width, height = cv2.boundingRect(ink)
    if not width:
        return None
    # The box of a lone dash or stop is as high as that of a letter.
    spare = max(0.5 * size - height, 0) / 2
    box = left, top - spare, left + width, top + height + spare
    ink, room = _among_other_print(rng, ink, (left, left + width), size)
    _add_rules(rng, ink, box, size)
    medium = rng.choice([_scanned, _photographed, _photographed]) if till else None
    medium = medium or rng.choice([_on_screen, _on_screen, _scanned, _scanned, _photographed])
    return medium(rng, ink, size), _outline(rng, box, size, room)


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


def _dotted(rng: random.Random, ink: Pixels) -> Pixels:
    """Each pixel as a dot three pixels wide, from a head with some weak pins."""
    dot = np.ones((3, 3), np.float32)
    dot[2] *= rng.choice([1, 1, 0.5, 0.1])
    dot[:, 2] *= rng.choice([1, 1, 1, 0.4])
    dots = np.kron(ink, dot)
    for _ in range(rng.choice([0, 0, 0, 6])):
        x = rng.randrange(dots.shape[1])
        dots[:, x : x + rng.randint(1, 3)] *= rng.uniform(0, 0.6)
    return cv2.GaussianBlur(dots.astype(np.uint8), (3, 3), 0)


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


def _on_screen(rng: random.Random, ink: Pixels, size: int) -> Pixels:
    height, width = ink.shape
    paper = rng.choice([(255, 255, 255), (rng.randint(0, 50),) * 3, painting.any_colour(rng)])
    # Syntax colouring changes the colour along the line.
    colours = [painting.contrasting(rng, paper, 85) for _ in range(rng.choice([1, 1, 1, 6]))]
    if rng.random() < 0.35:
        paper, colours = (255, 255, 255), [(0, 0, 0)]
    paint = cv2.resize(
        np.array([colours], np.uint8), (width, height), interpolation=cv2.INTER_NEAREST
    )
    ink = cv2.LUT(ink, (255 * np.linspace(0, 1, 256) ** rng.uniform(0.65, 1.4)).astype(np.uint8))
    image = painting.blend(painting.filled(paper, height, width), paint, ink)
    if rng.random() < 0.2:  # Subpixel antialiasing moves red and blue a third of a pixel apart.
        for channel, kernel in ((0, [[0.33, 0.67, 0]]), (2, [[0, 0.67, 0.33]])):
            image[..., channel] = cv2.filter2D(image[..., channel], -1, np.array(kernel))
    return augmentation.compressed(rng, image) if size > 13 and rng.random() < 0.2 else image


def _scanned(rng: random.Random, ink: Pixels, size: int) -> Pixels:
    height, width = ink.shape
    if rng.random() < 0.1:
        ink = _watermarked(rng, ink)
    grey = cv2.cvtColor(255 - ink, cv2.COLOR_GRAY2RGB)
    grey = cv2.GaussianBlur(grey, (0, 0), rng.uniform(0.25, 0.3 + 0.025 * size))
    if size > 17 and rng.random() < 0.5:
        squash = 2 if size > 23 and rng.random() < 0.4 else 1  # A fax has half as many rows.
        grey = cv2.resize(grey, (width, height // squash), interpolation=cv2.INTER_AREA)
        darkest = int(grey.min())
        level = darkest + (255 - darkest) * rng.uniform(0.45, 0.78)
        black = augmentation.noisy(rng, grey, rng.uniform(2, 24))[..., 1] < level
        grey = cv2.cvtColor(np.where(black, 0, 255).astype(np.uint8), cv2.COLOR_GRAY2RGB)
        grey = cv2.resize(grey, (width, height), interpolation=rng.choice([0, 1]))
        if rng.random() < 0.3:  # Small scans are often reduced from black and white ones.
            small = cv2.resize(grey, None, fx=13 / size, fy=13 / size, interpolation=cv2.INTER_AREA)
            grey = cv2.resize(small, (width, height))
    else:
        grey = augmentation.faded(rng, grey) if rng.random() < 0.3 else grey
        grey = augmentation.noisy(rng, grey, rng.uniform(0, 6))
    for _ in range(rng.choice([0, 0, 0, width // size])):
        grey[rng.randrange(height), rng.randrange(width)] = rng.randint(0, 160)
    return augmentation.compressed(rng, grey) if rng.random() < 0.35 else grey


def _watermarked(rng: random.Random, ink: Pixels) -> Pixels:
    """Large faint letters at a slant, or print that shows through from the other side."""
    height, width = ink.shape
    centre = width * rng.uniform(0.2, 0.8), height / 2
    turn = cv2.getRotationMatrix2D(centre, rng.choice([0, 35]), rng.choice([1, 3, 5]))
    mark = cv2.blur(cv2.warpAffine(ink[:, ::-1], turn, (width, height)), (3, 3))
    return np.maximum(ink, cv2.convertScaleAbs(mark, alpha=rng.uniform(0.08, 0.28)))


def _photographed(rng: random.Random, ink: Pixels, size: int) -> Pixels:
    height, width = ink.shape
    ink = augmentation.rippled(rng, ink, 0.04 * size)
    level = rng.randint(130, 250)
    paper = tuple(level - rng.randint(0, 30) for _ in range(3))
    dark = tuple(round(each * rng.uniform(0.9, 1) * 0.7 * (level % 10) / 10) for each in paper)
    ground = painting.shaded(rng, paper, height, width, 18)
    image = painting.blend(ground, painting.filled(dark, height, width), ink)
    if rng.random() < 0.5:  # Shadows, creases and glare.
        image = augmentation.unevenly_lit(rng, image)
    image = augmentation.blurred(rng, image, 0.06 * size)
    image = augmentation.noisy(rng, image, rng.uniform(0.5, 5))
    image = 255 - image if rng.random() < 0.1 else image
    return augmentation.compressed(rng, image) if rng.random() < 0.5 else image
