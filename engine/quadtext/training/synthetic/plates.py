"""Crops of number plates, with their frames, bands, bolts and badges."""

import random

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Pixels
from quadtext.recognition.crops import HEIGHT, rectify
from quadtext.training.data import augmentation
from quadtext.training.synthetic import lettering, painting
from quadtext.training.synthetic.fonts import Font
from quadtext.training.synthetic.signs import through_camera
from quadtext.training.synthetic.typesetting import typeset

_PAPERS = [(235, 235, 235)] * 5 + [(240, 200, 40)] * 2 + [(20, 20, 20), (20, 50, 160)]
_BAND = (15, 55, 170)


def plate_crop(rng: random.Random, font: Font, groups: list[str]) -> Pixels:
    """`groups` are the runs of characters, between which a badge or a bolt may stand."""
    gap = rng.uniform(10, 30)
    block = typeset(rng, font, [groups], gap=gap)
    left, top, right, bottom = geometry.bounds(block.quads.reshape(-1, 2)).tolist()
    tall = bottom - top
    paper = rng.choice(_PAPERS) if rng.random() < 0.9 else painting.any_colour(rng)
    dark = sum(paper) > 380
    paint = tuple(rng.randint(0, 70) if dark else rng.randint(200, 255) for _ in range(3))
    if abs(sum(paper) - sum(paint)) < 270:
        paint = (0, 0, 0) if dark else (255, 255, 255)
    # The car, and then the plate on it.
    ground = painting.filled(painting.any_colour(rng), *block.ink.shape)
    side, rim = tall * rng.uniform(0.15, 0.6), tall * rng.choice([0.15, 0.25, 0.6])
    band = tall * rng.uniform(0.35, 0.55) * (rng.random() < 0.5)
    start, end = _point(left - side - band, top - rim), _point(right + side, bottom + rim)
    cv2.rectangle(ground, start, end, paper, -1)
    if band:
        cv2.rectangle(ground, start, _point(left - side, bottom + rim), _BAND, -1)
        cv2.circle(ground, _point(left - side - band / 2, top + tall / 5), 4, (220, 200, 60))
        country = "".join(rng.choices("ABDEFGHILNPRS", k=rng.randint(1, 2)))
        _small_print(ground, country, (start[0] + 1, round(bottom)), 0.3, (255, 255, 255))
    if rng.random() < 0.7:
        cv2.rectangle(ground, start, end, paint, rng.randint(1, 3))
    for y in (top - 3, bottom + 12) if rim > 0.5 * tall else ():
        motto = "".join(rng.choices("ABCDEFGHILMNORSTUWY aeinor", k=rng.randint(5, 14)))
        _small_print(ground, motto, _point(rng.uniform(left, left + tall), y), 0.45, paint)
    for before, after in zip(block.quads, block.quads[1:], strict=False):
        if gap > 16 and rng.random() < 0.7:
            _badge(rng, ground, (before[1, 0] + after[0, 0]) / 2, top, tall, gap)
    for _ in range(rng.choice([0, 0, 2])):
        bolt = _point(rng.uniform(left, right), rng.choice([top - 3, bottom + 3]))
        cv2.circle(ground, bolt, rng.randint(2, 3), (rng.randint(0, 200),) * 3, -1)

    quad = geometry.rectangle(left, top, right, bottom)
    quad = augmentation.askew(rng, quad) if rng.random() < 0.15 else quad
    quad = augmentation.sheared(rng, quad) if rng.random() < 0.4 else quad
    quad = augmentation.jittered(rng, quad, rng.uniform(0.08, 0.45), rng.uniform(0.005, 0.04))
    letters = len(" ".join(groups))
    width = augmentation.crop_width(rng, quad, letters, rng.uniform(0.55, 1.1))
    ink, ground = (rectify(each, quad, width) for each in (block.ink, ground))
    if rng.random() < 0.4:  # Stamped letters have a lit edge and a shaded one.
        ground = lettering.embossed(rng, ground, ink, (rng.choice([-1, 1]), rng.choice([-1, 1, 2])))
    crop = painting.blend(ground, painting.filled(paint, HEIGHT, width), ink)
    crop = augmentation.faded(rng, crop) if rng.random() < 0.2 else crop
    return through_camera(rng, crop, 1.15 * letters, least_rows=11)


def _point(x: float, y: float) -> tuple[int, int]:
    return round(x), round(y)


def _small_print(
    ground: Pixels, text: str, start: tuple[int, int], scale: float, colour: painting.Colour
) -> None:
    cv2.putText(ground, text, start, cv2.FONT_HERSHEY_SIMPLEX, scale, colour, 1, cv2.LINE_AA)


def _badge(
    rng: random.Random, ground: Pixels, x: float, top: float, tall: float, gap: float
) -> None:
    """One or two round stickers, or a coat of arms."""
    radius = round(min(gap * rng.uniform(0.3, 0.45), 0.22 * tall))
    for share in rng.choice([(0.25, 0.75), (0.25, 0.75), (0.5,)]):
        centre = _point(x, top + share * tall)
        colour = np.clip(painting.any_colour(rng), 70, 220).tolist()
        axes = radius, round(radius * (1.5 if share == 0.5 else 1))
        cv2.ellipse(ground, centre, axes, 0, 0, 360, colour, -1)
        cv2.circle(ground, centre, radius // 2, painting.any_colour(rng), rng.choice([1, -1]))
