"""Crops of a few words on a sign, as a camera gives them."""

import random

import cv2

from quadtext import geometry
from quadtext.arrays import Pixels
from quadtext.recognition.crops import HEIGHT, rectify
from quadtext.training.data import augmentation
from quadtext.training.data.corpus import Scene, textless_patch
from quadtext.training.synthetic import lettering, painting
from quadtext.training.synthetic.fonts import Font
from quadtext.training.synthetic.typesetting import bent, framed, typeset


def sign_crop(
    rng: random.Random, font: Font, words: list[str], other: str, scenes: list[Scene], *, mild: bool
) -> Pixels:
    """`other` is a word whose edges may show around them. `mild` keeps accents legible."""
    before, after = ([end] * (rng.random() < 0.25) for end in (other[-2:], other[:2]))
    above, below = ([[other]] * (rng.random() < 0.2) for _ in range(2))
    block = typeset(rng, font, [*above, before + words + after, *below])
    first, letters = len(above) + len(before), len(" ".join(words))
    shape = rng.random() if 3 < letters < 15 else 1
    if rng.random() < (0.5 if shape < 0.26 else 0.06):
        block = framed(rng, block)
    if shape < 0.2 and len(words) == 1:
        block = bent(rng, block)
        quad = block.quads[first]
    else:
        corners = block.quads[first : first + len(words)].reshape(-1, 2)
        quad = geometry.rectangle(*geometry.bounds(corners).tolist())
        if shape > 0.26 and rng.random() < 0.16 and not above and not below:
            quad = augmentation.askew(rng, quad)
    quad = augmentation.sheared(rng, quad) if rng.random() < 0.3 else quad
    loose = rng.uniform(0.04, 0.38 if shape > 0.26 else 0.16)
    quad = augmentation.jittered(rng, quad, loose, rng.uniform(0.005, 0.03 if mild else 0.06))
    if 0.2 < shape < 0.26:
        ink = augmentation.curved(rng, block.ink, quad, letters)
    else:
        stretch = rng.choice([1, 1, rng.uniform(0.45, 1), rng.uniform(0.45, 1.3)])
        ink = rectify(block.ink, quad, augmentation.crop_width(rng, quad, letters, stretch))
    # The letters of a curved word fill only a part of the crop's height.
    least_rows = (16 if mild else 9) + (5 if shape < 0.26 else 0)
    crop = _painted(rng, ink, scenes)
    return through_camera(rng, crop, 1.4 * letters if mild else letters, least_rows)


def notice_crop(rng: random.Random, font: Font, words: list[str]) -> Pixels:
    """A line of plain lettering between others, small and out of focus."""
    above, below = ([rng.sample(words, len(words))] * (rng.random() < 0.4) for _ in range(2))
    block = typeset(rng, font, [*above, words, *below], gap=font.space * rng.uniform(0.7, 1.3))
    corners = block.quads[len(above) * len(words) :][: len(words)].reshape(-1, 2)
    quad, letters = geometry.rectangle(*geometry.bounds(corners).tolist()), len(" ".join(words))
    quad = augmentation.sheared(rng, quad) if rng.random() < 0.4 else quad
    quad = augmentation.jittered(rng, quad, rng.uniform(0.08, 0.35), rng.uniform(0.01, 0.07))
    width = augmentation.crop_width(rng, quad, letters, rng.uniform(0.5, 1.05))
    paper = painting.any_colour(rng)
    ground = painting.shaded(rng, paper, HEIGHT, width, 20)
    paint = painting.filled(painting.contrasting(rng, paper, 75), HEIGHT, width)
    crop = painting.blend(ground, paint, rectify(block.ink, quad, width))
    crop = cv2.GaussianBlur(crop, (0, 0), min(rng.uniform(0.04, 0.11) * width / letters, 2))
    return through_camera(rng, crop, 1.1 * letters, least_rows=11)


def _painted(rng: random.Random, ink: Pixels, scenes: list[Scene]) -> Pixels:
    width = ink.shape[1]
    ground = painting.shaded(rng, painting.any_colour(rng), HEIGHT, width, rng.choice([0, 25]))
    if rng.random() < 0.4:
        share = rng.uniform(0.15, 0.9)
        patch = textless_patch(rng, scenes, HEIGHT, width)
        ground = cv2.addWeighted(patch, share, ground, 1 - share, 0)
    if rng.random() < 0.2:
        edge = rng.choice([0, HEIGHT])
        ends = [(x, edge + rng.randint(-3, 3)) for x in (0, width)]
        cv2.line(ground, ends[0], ends[1], painting.any_colour(rng), rng.randint(1, 5))
    return lettering.letter(rng, ground, ink, 26)


def through_camera(rng: random.Random, crop: Pixels, letters: float, least_rows: int) -> Pixels:
    """Light, blur and coarse pixels, no worse than leaves so many letters legible."""
    width = crop.shape[1]
    fewest = min(max(round(4.2 * HEIGHT * letters / width), least_rows), 22)
    if rng.random() < 0.1:
        crop = augmentation.rippled(rng, crop)
    if rng.random() < 0.1:
        augmentation.scratch(rng, crop)
    if rng.random() < 0.15:
        crop = augmentation.unevenly_lit(rng, crop)
    if rng.random() < 0.5:
        crop = augmentation.blurred(rng, crop, min(0.21 * width / letters, 3.4))
    if rng.random() < 0.12:
        crop = augmentation.overexposed(rng, crop)
    if rng.random() < 0.65:
        crop = augmentation.coarsened(rng, crop, rng.randint(fewest, 26))
    elif rng.random() < 0.4:
        crop = augmentation.noisy(rng, crop, rng.uniform(1, 10))
    return crop
