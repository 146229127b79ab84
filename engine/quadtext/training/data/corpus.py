"""The labelled sets of a run, decoded into memory and split for training and validation."""

import random
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Flags, Floats, Pixels
from quadtext.datasets import labelled
from quadtext.datasets.labels import DONT_CARE, Photo
from quadtext.evaluation.pages import are_lines, is_caseless
from quadtext.inputs.document import load_first_page


@dataclass(frozen=True, slots=True, eq=False)
class Scene:
    """An image with the (N, 4, 2) quads of its words, and (N,) flags for those to be found."""

    image: Pixels
    quads: Floats
    wanted: Flags


@dataclass(frozen=True, slots=True, eq=False)
class RealText:
    image: Pixels
    quad: Floats
    text: str


@dataclass
class Source:
    """One set's share of a corpus."""

    name: str
    photos: list[Photo] = field(default_factory=list)
    scenes: list[Scene] = field(default_factory=list)
    texts: list[RealText] = field(default_factory=list)

    @cached_property
    def of_lines(self) -> bool:
        """Whether its labels are of whole lines, and not of words."""
        return are_lines([each.text for each in self.texts])

    @cached_property
    def is_caseless(self) -> bool:
        """Whether its labels are in capitals, whatever the print."""
        return is_caseless(each.text for each in self.texts)


def load_corpus(folders: Iterable[Path], *, held_out: bool | None) -> list[Source]:
    """Load the training part of each set, its validation part, or with None the whole."""
    return [_load_source(folder, held_out) for folder in folders]


def _load_source(folder: Path, held_out: bool | None) -> Source:
    source = Source("/".join(folder.resolve().parts[-2:]))

    def belongs(path: Path) -> bool:
        return held_out in (None, labelled.is_held_out(path))

    if labelled.holds_words(folder):
        for word in labelled.read_words(folder):
            if belongs(word.path):
                image = load_first_page(word.path)
                quad = geometry.rectangle(0, 0, image.shape[1], image.shape[0])
                source.texts.append(RealText(image, quad, word.text))
        return source
    source.photos = [photo for photo in labelled.read_photos(folder) if belongs(photo.path)]
    with ThreadPoolExecutor() as pool:
        images = list(pool.map(load_first_page, (photo.path for photo in source.photos)))
    for photo, image in zip(source.photos, images, strict=True):
        quads = np.array([label.quad for label in photo.labels], np.float32).reshape(-1, 4, 2)
        wanted = np.array([label.text != DONT_CARE for label in photo.labels], bool)
        wanted &= geometry.signed_areas(quads) > 4
        source.scenes.append(Scene(image, quads, wanted))
        for label, quad, keep in zip(photo.labels, quads, wanted, strict=True):
            width, height = geometry.sides(quad)
            # The labels of upright columns of text do not say which way they are read.
            if keep and (len(label.text) < 3 or width > 0.7 * height):
                source.texts.append(RealText(image, quad, " ".join(label.text.split())))
    return source


def textless_patch(rng: random.Random, scenes: list[Scene], height: int, width: int) -> Pixels:
    """A piece of a photo away from its words, or a plain one where none is found."""
    for _ in range(8 if scenes else 0):
        scene = rng.choice(scenes)
        rows, columns = scene.image.shape[:2]
        zoom = min(rng.uniform(0.3, 1.3), rows / height, columns / width)
        tall, wide = max(int(height * zoom), 1), max(int(width * zoom), 1)
        top, left = rng.randint(0, rows - tall), rng.randint(0, columns - wide)
        low, high = scene.quads.min(1), scene.quads.max(1)
        if not ((low < (left + wide, top + tall)) & (high > (left, top))).all(1).any():
            return cv2.resize(scene.image[top : top + tall, left : left + wide], (width, height))
    return np.full((height, width, 3), rng.randrange(256), np.uint8)
