"""Crops of labelled words and lines, for the recogniser."""

import random
from collections.abc import Iterator
from itertools import groupby

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Pixels
from quadtext.layout.lines import line_quad, straight_runs
from quadtext.recognition.crops import rectify
from quadtext.training.data import augmentation
from quadtext.training.data.corpus import RealText, Scene, Source, textless_patch


def joined_words(source: Source) -> Iterator[RealText]:
    """Each two to four words of a photo that follow one another closely on a line, as one."""
    for _, group in groupby(source.texts, key=lambda word: id(word.image)):
        words = list(group)
        quads = np.stack([word.quad for word in words])
        # A wider gap may hold a word that has no label.
        for line, _, _ in straight_runs(quads, widest_gap=0.7):
            for count in range(2, 5):
                for start in range(len(line) - count + 1):
                    run = line[start : start + count]
                    text = " ".join(words[index].text for index in run)
                    yield RealText(words[0].image, line_quad(quads[run]), text)


def is_legible(labelled: RealText) -> bool:
    """Some photos were shrunk after they were labelled. Their smallest words teach guessing."""
    length, height = geometry.sides(labelled.quad).tolist()
    return bool(height >= 6 and length >= 2.5 * len(labelled.text))


def word_crop(rng: random.Random, word: RealText, scenes: list[Scene]) -> Pixels:
    """Real words are few, so each showing differs much. `scenes` give reflections."""
    letters, height = len(word.text), float(geometry.sides(word.quad)[1])
    quad = augmentation.jittered(rng, word.quad, rng.uniform(0, 0.24), rng.uniform(0.01, 0.075))
    quad = augmentation.sheared(rng, quad) if rng.random() < 0.3 else quad
    shape = rng.random()
    if shape < 0.14 and letters > 3:
        crop = augmentation.curved(rng, word.image, quad, letters)
    else:
        quad = augmentation.askew(rng, quad) if shape > 0.85 else quad
        stretch = rng.choice([1, rng.uniform(0.65, 1.3)])
        crop = rectify(word.image, quad, augmentation.crop_width(rng, quad, letters, stretch))
    if height > 22 and rng.random() < 0.15:  # Heavier or lighter strokes.
        crop = rng.choice([cv2.erode, cv2.dilate])(crop, np.ones((2, 2), np.uint8))
    if rng.random() < 0.2:
        patch = textless_patch(rng, scenes, *crop.shape[:2])
        # Faint words bear only a faint reflection.
        contrast = float(cv2.meanStdDev(crop)[1].mean() / (cv2.meanStdDev(patch)[1].mean() + 1))
        share = min(rng.uniform(0.2, 0.7) * contrast, 0.8)
        crop = cv2.addWeighted(crop, 1 / (1 + share), patch, share / (1 + share), 0)
    crop = augmentation.recoloured(rng, crop, invert=0.35)
    if rng.random() < 0.35:
        crop = augmentation.rippled(rng, crop)
    if rng.random() < 0.15:
        crop = augmentation.unevenly_lit(rng, crop)
    if height > 22 and rng.random() < 0.5:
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
    width = augmentation.crop_width(rng, quad, len(line.text), rng.uniform(0.68, 1))
    crop = augmentation.recoloured(rng, rectify(line.image, quad, width), invert=0.05)
    if rng.random() < 0.3:
        crop = augmentation.unevenly_lit(rng, augmentation.rippled(rng, crop))
    if rng.random() < 0.35:  # As a phone would have given it.
        crop = augmentation.blurred(rng, crop, 1.6) if rng.random() < 0.5 else crop
        crop = augmentation.coarsened(rng, crop, rng.randint(17, 28))
    return crop
