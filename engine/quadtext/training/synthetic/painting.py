"""Colours, grounds and clutter."""

import random
from collections.abc import Sequence

import cv2
import numpy as np

from quadtext.arrays import Pixels

Colour = tuple[int, ...]
_LUMA = (0.3, 0.59, 0.11)


def any_colour(rng: random.Random) -> Colour:
    kind = rng.random()
    if kind < 0.35:
        return (rng.choice([0, 255, 255, rng.randint(0, 50), rng.randint(200, 255)]),) * 3
    level, spread = rng.randint(0, 255), 30 if kind < 0.6 else 150
    return tuple(min(max(level + rng.randint(-spread, spread), 0), 255) for _ in range(3))


def contrasting(rng: random.Random, ground: Sequence[float], least: float = 50) -> Colour:
    """A colour that can be told from the ground, by brightness or by a strong change of hue."""
    while True:
        colour = any_colour(rng)
        change = [a - b for a, b in zip(colour, ground[:3], strict=True)]
        brightness = abs(sum(weight * step for weight, step in zip(_LUMA, change, strict=True)))
        if brightness + 0.15 * (max(change) - min(change)) > least:
            return colour


def filled(colour: Sequence[float], height: int, width: int) -> Pixels:
    return cv2.repeat(np.array([[colour[:3]]], np.uint8), height, width)


def shaded(rng: random.Random, colour: Colour, height: int, width: int, spread: int) -> Pixels:
    """The colour under uneven light."""
    if not spread:
        return filled(colour, height, width)
    light = np.array([rng.randint(-spread, spread) for _ in range(6)]).reshape(2, 3, 1)
    corners: Pixels = np.minimum(np.maximum(light + colour, 0), 255).astype(np.uint8)
    return cv2.resize(corners, (width, height))


def blend(ground: Pixels, paint: Pixels, ink: Pixels) -> Pixels:
    """Lay paint on the ground as thickly as the (H, W) ink says."""
    cover = cv2.cvtColor(ink, cv2.COLOR_GRAY2RGB) if ground.ndim == 3 else ink
    laid = cv2.multiply(paint, cover, scale=1 / 255)
    return cv2.add(laid, cv2.multiply(ground, cv2.bitwise_not(cover), scale=1 / 255))


def stamp(page: Pixels, ink: Pixels, x: int, y: int) -> None:
    """Add a mask to another, with its corner at (x, y). What falls outside is lost."""
    part = ink[max(-y, 0) : max(len(page) - y, 0), max(-x, 0) : max(page.shape[1] - x, 0)]
    area = page[max(y, 0) :, max(x, 0) :][: len(part), : part.shape[1]]
    np.maximum(area, part, out=area)


def clutter(rng: random.Random, image: Pixels, count: int) -> None:
    """Draw rules, frames, discs and stripes: shapes that are sharp like text and are not text."""
    height, width = image.shape[:2]
    for _ in range(count):
        x, y, colour = rng.randrange(width), rng.randrange(height), any_colour(rng)
        size, stroke, kind = int(3 * 30 ** rng.random()), rng.choice([1, 1, 2, 4]), rng.random()
        if kind < 0.3:
            end = rng.choice([(width, y), (x, height), (rng.randrange(width), 0)])
            cv2.line(image, (x, y), end, colour, stroke, cv2.LINE_AA)
        elif kind < 0.55:
            corner = (x + size * rng.randint(1, 5), y + size)
            cv2.rectangle(image, (x, y), corner, colour, rng.choice([stroke, -1]))
        elif kind < 0.7:
            cv2.circle(image, (x, y), size, colour, -1, cv2.LINE_AA)
        elif kind < 0.85:
            points = [(x + rng.randint(0, size), y + rng.randint(0, size)) for _ in range(4)]
            cv2.fillPoly(image, [np.array(points)], colour, cv2.LINE_AA)
        else:
            size += 11  # Lower bars cannot be told from very small print.
            for _ in range(rng.randint(5, 25)):
                bar = rng.randint(0, stroke)
                cv2.rectangle(image, (x, y), (x + bar, y + size), colour, -1)
                x += bar + rng.randint(2, 3 + stroke)
