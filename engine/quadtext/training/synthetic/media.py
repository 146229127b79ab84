"""Print as a screen, a scanner, a fax machine or a phone's camera gives it.

Each medium takes a (H, W) mask of ink, of a line or of a page, and the font's size in pixels.
"""

import random

import cv2
import numpy as np

from quadtext.arrays import Pixels
from quadtext.training.data import augmentation
from quadtext.training.synthetic import painting


def captured(rng: random.Random, ink: Pixels, size: int, *, till: bool = False) -> Pixels:
    """The ink in any medium. A till's roll is never on a screen."""
    medium = rng.choice([scanned, photographed, photographed]) if till else None
    medium = medium or rng.choice([on_screen, on_screen, scanned, scanned, photographed])
    return medium(rng, ink, size)


def dotted(rng: random.Random, ink: Pixels) -> Pixels:
    """Each pixel as a dot three pixels wide, from a head with some weak pins."""
    dot = np.ones((3, 3), np.float32)
    dot[2] *= rng.choice([1, 1, 0.5, 0.1])
    dot[:, 2] *= rng.choice([1, 1, 1, 0.4])
    dots = np.kron(ink, dot)
    for _ in range(rng.choice([0, 0, 0, 6])):
        x = rng.randrange(dots.shape[1])
        dots[:, x : x + rng.randint(1, 3)] *= rng.uniform(0, 0.6)
    return cv2.GaussianBlur(dots.astype(np.uint8), (3, 3), 0)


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
    ink = cv2.LUT(ink, (255 * np.linspace(0, 1, 256) ** rng.uniform(0.65, 1.4)).astype(np.uint8))
    image = painting.blend(painting.filled(paper, height, width), paint, ink)
    if rng.random() < 0.2:  # Subpixel antialiasing moves red and blue a third of a pixel apart.
        for channel, kernel in ((0, [[0.33, 0.67, 0]]), (2, [[0, 0.67, 0.33]])):
            image[..., channel] = cv2.filter2D(image[..., channel], -1, np.array(kernel))
    return augmentation.compressed(rng, image) if size > 13 and rng.random() < 0.2 else image


def scanned(rng: random.Random, ink: Pixels, size: int) -> Pixels:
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


def photographed(rng: random.Random, ink: Pixels, size: int) -> Pixels:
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
