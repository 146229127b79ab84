"""Crops of a few words on a sign, as a camera gives them."""

import random

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Pixels
from quadtext.recognition.crops import HEIGHT, rectify
from quadtext.training.data import augmentation
from quadtext.training.data.corpus import Scene, textless_patch
from quadtext.training.synthetic import lettering, painting
from quadtext.training.synthetic.fonts import Font
from quadtext.training.synthetic.typesetting import bent, typeset


def sign_crop(
    rng: random.Random, font: Font, words: list[str], other: str, scenes: list[Scene], *, mild: bool
) -> Pixels:
    """`other` is a word whose edges may show around them. `mild` keeps accents legible."""
    before, after = ([end] * (rng.random() < 0.25) for end in (other[-2:], other[:2]))
    above, below = ([[other]] * (rng.random() < 0.2) for _ in range(2))
    block = typeset(rng, font, [*above, before + words + after, *below])
    first, letters = len(above) + len(before), len(" ".join(words))
    if rng.random() < 0.22 and 3 < letters < 15 and len(words) == 1:
        block = bent(rng, block)
        quad = block.quads[first]
    else:
        corners = block.quads[first : first + len(words)].reshape(-1, 2)
        quad = geometry.rectangle(*geometry.bounds(corners))
        if rng.random() < 0.14 and not above and not below:
            quad = augmentation.askew(rng, quad)
    slant = rng.gauss(0, 0.2) * (rng.random() < 0.3) * (quad[3, 1] - quad[0, 1])
    quad = quad + np.float32(0.5) * np.array(
        [[min(slant, 0), 0], [max(slant, 0), 0], [max(-slant, 0), 0], [min(-slant, 0), 0]]
    )
    quad = augmentation.jittered(rng, quad, rng.uniform(0.04, 0.42), rng.uniform(0.005, 0.06))
    width = augmentation.crop_width(rng, quad, letters, rng.choice([1, rng.uniform(0.45, 1)]))
    ink = rectify(block.ink, quad, width)
    return _photographed(rng, ink, 1.5 * letters if mild else letters, scenes, 17 if mild else 9)


def _photographed(
    rng: random.Random, ink: Pixels, letters: float, scenes: list[Scene], least_rows: int
) -> Pixels:
    width = ink.shape[1]
    fewest = min(max(round(4.2 * HEIGHT * letters / width), least_rows), 20)
    ground = painting.shaded(rng, painting.any_colour(rng), HEIGHT, width, rng.choice([0, 25]))
    if rng.random() < 0.4:
        share = rng.uniform(0.15, 0.9)
        patch = textless_patch(rng, scenes, HEIGHT, width)
        ground = cv2.addWeighted(patch, share, ground, 1 - share, 0)
    if rng.random() < 0.2:
        edge = rng.choice([0, HEIGHT])
        ends = [(x, edge + rng.randint(-3, 3)) for x in (0, width)]
        cv2.line(ground, ends[0], ends[1], painting.any_colour(rng), rng.randint(1, 5))
    crop = lettering.letter(rng, ground, ink, 26)
    if rng.random() < 0.15:
        crop = augmentation.rippled(rng, crop)
    if rng.random() < 0.1:
        augmentation.scratch(rng, crop)
    if rng.random() < 0.15:
        crop = augmentation.unevenly_lit(rng, crop)
    if rng.random() < 0.5:
        crop = augmentation.blurred(rng, crop, min(0.21 * width / letters, 3.4))
    if rng.random() < 0.65:
        crop = augmentation.coarsened(rng, crop, rng.randint(fewest, 26))
    elif rng.random() < 0.4:
        crop = augmentation.noisy(rng, crop, rng.uniform(1, 10))
    return crop
