"""Print as a screen, a scanner, a fax machine or a phone's camera gives it.

Each medium takes a (H, W) mask of ink, of a line or of a page, and the font's size in pixels.
"""

import random
from collections.abc import Callable

import cv2
import numpy as np

from quadtext.arrays import Pixels
from quadtext.training.data import augmentation
from quadtext.training.synthetic import painting

_GAMMAS = [(255 * np.linspace(0, 1, 256) ** (n / 20)).astype(np.uint8) for n in range(13, 29)]
Medium = Callable[[random.Random, Pixels, int], Pixels]


def any_medium(rng: random.Random, *, till: bool = False, old: bool = False) -> Medium:
    """A till's roll is never on a screen, and an `old` paper has mostly been copied."""
    weights = (0, 1, 3, 0) if till else (0, 1, 0, 4) if old else (8, 7, 4, 0)
    return rng.choices([on_screen, scanned, photographed, photocopied], weights)[0]


def dotted(rng: random.Random, ink: Pixels) -> Pixels:
    """Each pixel as a dot three pixels wide, from a head with some weak pins."""
    dots: Pixels = cv2.resize(ink, None, fx=3, fy=3, interpolation=cv2.INTER_NEAREST)
    dots[2::3] //= rng.choice([1, 1, 2, 10])
    dots[:, 2::3] //= rng.choice([1, 1, 2, 10])
    for _ in range(rng.choice([0, 0, 0, 6])):
        x = rng.randrange(dots.shape[1])
        dots[:, x : x + rng.randint(1, 3)] //= rng.choice([2, 2, 4, 20])
    return cv2.GaussianBlur(dots, (3, 3), 0)


def on_screen(rng: random.Random, ink: Pixels, size: int) -> Pixels:
    height, width = ink.shape
    paper = rng.choice([(255, 255, 255), (rng.randint(0, 50),) * 3, painting.any_colour(rng)])
    # Syntax colouring changes the colour along the line.
    colours = [painting.contrasting(rng, paper, 85) for _ in range(rng.choice([1, 1, 1, 6]))]
    if rng.random() < 0.35:
        paper, colours = (255, 255, 255), [(0, 0, 0)]
    paint = cv2.resize(
        np.array([colours], np.uint8), (width, height), interpolation=cv2.INTER_NEAREST
    )
    ink = cv2.LUT(ink, rng.choice(_GAMMAS))
    image = painting.blend(painting.filled(paper, height, width), paint, ink)
    if rng.random() < 0.2:  # Subpixel antialiasing moves red and blue a third of a pixel apart.
        for channel, kernel in ((0, [[0.33, 0.67, 0]]), (2, [[0, 0.67, 0.33]])):
            image[..., channel] = cv2.filter2D(image[..., channel], -1, np.array(kernel))
    return augmentation.compressed(rng, image) if size > 13 and rng.random() < 0.2 else image


def scanned(rng: random.Random, ink: Pixels, size: int) -> Pixels:
    if rng.random() < 0.1:
        ink = _watermarked(rng, ink)
    grey = cv2.GaussianBlur(255 - ink, (0, 0), rng.uniform(0.25, 0.3 + 0.025 * size))
    if size > 17 and rng.random() < 0.45:
        grey = _binarised(rng, grey, size)
    else:
        grey = augmentation.faded(rng, grey) if rng.random() < 0.3 else grey
        grey = augmentation.noisy(rng, grey, rng.uniform(0, 6))
    _add_specks(rng, grey, size)
    grey = augmentation.compressed(rng, grey) if rng.random() < 0.35 else grey
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)


def photocopied(rng: random.Random, ink: Pixels, size: int) -> Pixels:
    """An archive's copy of a copy: made black and white, and then reduced to 10 to 17 pixels."""
    height, width = ink.shape
    ink = _uneven(rng, ink, size, 0.7) if rng.random() < 0.4 else ink
    grey = cv2.GaussianBlur(255 - ink, (0, 0), size * rng.uniform(0.015, 0.042))
    grey = _binarised(rng, grey, size, heaviest=0.84)
    _add_specks(rng, grey, size)
    scale = min(rng.uniform(10, 17) / size, 1)
    shape = max(round(width * scale), 1), max(round(height * scale), 1)
    small = cv2.resize(grey, shape, interpolation=rng.choice([cv2.INTER_AREA, cv2.INTER_LINEAR]))
    kind = rng.random()
    if kind < 0.3:
        small = augmentation.sharpened(rng, small)
    elif kind < 0.45:
        small = augmentation.compressed(rng, small)
    return cv2.cvtColor(cv2.resize(small, (width, height)), cv2.COLOR_GRAY2RGB)


def _binarised(rng: random.Random, grey: Pixels, size: int, heaviest: float = 0.78) -> Pixels:
    height, width = grey.shape
    squash = 2 if size > 23 and rng.random() < 0.3 else 1  # A fax has half as many rows.
    grey = cv2.resize(grey, (width, max(height // squash, 1)))
    darkest = int(grey.min())
    level = darkest + (255 - darkest) * rng.uniform(0.5, heaviest)
    grey = augmentation.noisy(rng, grey, rng.uniform(0.01, 0.1) * (255 - darkest))
    grey = cv2.threshold(grey, level - 1, 255, cv2.THRESH_BINARY)[1]
    return cv2.resize(grey, (width, height), interpolation=rng.choice([0, 1]))


def _add_specks(rng: random.Random, grey: Pixels, size: int) -> None:
    height, width = grey.shape
    for _ in range(rng.choice([0, 0, 0, 1 + height * width // (2 * size * size)])):
        grey[rng.randrange(height), rng.randrange(width)] = rng.randint(0, 160)


def _uneven(rng: random.Random, ink: Pixels, size: int, least: float) -> Pixels:
    """Ink that has faded in patches, to no less than this share."""
    height, width = ink.shape
    rows, columns = height // size + 2, width // size + 2
    knots: Pixels = np.frombuffer(rng.randbytes(rows * columns), np.uint8).reshape(rows, columns)
    knots = cv2.convertScaleAbs(knots, alpha=1.3 * (1 - least), beta=255 * least)
    return cv2.multiply(ink, cv2.resize(knots, (width, height)), scale=1 / 255)


def _watermarked(rng: random.Random, ink: Pixels) -> Pixels:
    """Large faint letters at a slant, or print that shows through from the other side."""
    height, width = ink.shape
    centre = width * rng.uniform(0.2, 0.8), height / 2
    turn = cv2.getRotationMatrix2D(centre, rng.choice([0, 35]), rng.choice([1, 3, 5]))
    mark = cv2.blur(cv2.warpAffine(ink[:, ::-1], turn, (width, height)), (3, 3))
    return np.maximum(ink, cv2.convertScaleAbs(mark, alpha=rng.uniform(0.08, 0.28)))


def photographed(rng: random.Random, ink: Pixels, size: int) -> Pixels:
    height, width = ink.shape
    ink = augmentation.rippled(rng, ink, 0.04 * size) if rng.random() < 0.6 else ink
    ink = _uneven(rng, ink, size, 0.55) if rng.random() < 0.25 else ink
    ink = _watermarked(rng, ink) if rng.random() < 0.06 else ink
    level = rng.randint(130, 235)
    light = np.array([level + rng.randint(-18, 18) for _ in range(6)], np.uint8).reshape(2, 3)
    clear = 255 - cv2.convertScaleAbs(ink, alpha=rng.uniform(0.5, 1))
    grey = cv2.multiply(cv2.resize(light, (width, height)), clear, scale=1 / 255)
    if rng.random() < 0.5:  # Shadows, creases and glare.
        grey = augmentation.unevenly_lit(rng, grey)
    grey = augmentation.blurred(rng, grey, 0.06 * size)
    grey = augmentation.noisy(rng, grey, rng.uniform(0.5, 4))
    grey = augmentation.sharpened(rng, grey) if rng.random() < 0.25 else grey
    grey = 255 - grey if rng.random() < 0.1 else grey
    grey = augmentation.compressed(rng, grey) if rng.random() < 0.5 else grey
    tinted = [cv2.convertScaleAbs(grey, alpha=rng.uniform(0.85, 1)) for _ in range(3)]
    return cv2.merge(tinted)
