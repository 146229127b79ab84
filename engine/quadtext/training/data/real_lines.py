"""Crops of labelled words and lines, for the recogniser."""

import random
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from quadtext import geometry
from quadtext.arrays import Pixels
from quadtext.layout.lines import line_quad, straight_runs
from quadtext.recognition.crops import rectify
from quadtext.training.data import augmentation
from quadtext.training.data.corpus import RealText, Source


def joined_words(source: Source) -> Iterator[RealText]:
    """Each two to four words of a photo that follow one another closely on a line, as one."""
    for _, group in groupby(source.texts, key=lambda word: id(word.image)):
        words = list(group)
        quads = np.stack([word.quad for word in words])
        # A wider gap may hold a word that has no label.
        for line in straight_runs(quads, widest_gap=0.7):
            for count in range(2, 5):
                for start in range(len(line) - count + 1):
                    run = line[start : start + count].tolist()
                    text = " ".join(words[index].text for index in run)
                    yield RealText(words[0].image, line_quad(quads[run]), text)


def word_crop(rng: random.Random, word: RealText) -> Pixels:
    quad = augmentation.jittered(rng, word.quad, rng.uniform(0, 0.2), rng.uniform(0.01, 0.075))
    quad = augmentation.askew(rng, quad) if rng.random() < 0.15 else quad
    crop = rectify(word.image, quad, augmentation.crop_width(rng, quad, len(word.text)))
    crop = augmentation.recoloured(rng, crop, invert=0.35)
    if rng.random() < 0.4:
        crop = augmentation.rippled(rng, crop)
    if rng.random() < 0.15:
        crop = augmentation.unevenly_lit(rng, crop)
    if geometry.sides(quad)[1] > 22 and rng.random() < 0.5:
        if rng.random() < 0.5:
            crop = augmentation.blurred(rng, crop, 2.2)
        crop = augmentation.coarsened(rng, crop, rng.randint(11, 24))
    elif rng.random() < 0.4:
        crop = augmentation.noisy(rng, crop, rng.uniform(1, 6))
    if rng.random() < 0.15:
        augmentation.scratch(rng, crop)
    return crop


def line_crop(rng: random.Random, line: RealText) -> Pixels:
    """Print is labelled with loose boxes, and its small marks do not survive much damage."""
    quad = line.quad + np.float32(rng.uniform(0, 0.08)) * np.outer(
        [1, 1, -1, -1], geometry.axes(line.quad)[1]
    )
    quad = augmentation.jittered(rng, quad, rng.uniform(0, 0.15), rng.uniform(0.005, 0.03))
    width = augmentation.crop_width(rng, quad, len(line.text), rng.uniform(0.7, 1))
    crop = augmentation.recoloured(rng, rectify(line.image, quad, width), invert=0.05)
    if rng.random() < 0.3:
        crop = augmentation.unevenly_lit(rng, augmentation.rippled(rng, crop))
    if rng.random() < 0.2:
        crop = augmentation.coarsened(rng, crop, rng.randint(18, 28))
    return crop
