"""Photos without text."""

from collections.abc import Iterable, Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
from PIL import Image

from quadtext import geometry
from quadtext.arrays import Pixels
from quadtext.datasets import labelled
from quadtext.inputs.document import load_first_page

_CELLS, _LEAST_SIDE, _LONGEST_SIDE = 16, 280, 1280


def word_free_regions(folders: Iterable[Path]) -> Iterator[Pixels]:
    """The largest part of each held-out photo that is clear of labels, where that is large."""
    for photo in (photo for folder in folders for photo in labelled.read_photos(folder)):
        if not labelled.is_held_out(photo.path):
            continue
        pixels = load_first_page(photo.path)
        height, width = pixels.shape[:2]
        taken = geometry.bounds(
            geometry.grown(np.stack([label.quad for label in photo.labels]), 0.3)
        )
        spans = (
            combinations(np.linspace(0, side, _CELLS + 1, dtype=int), 2) for side in (width, height)
        )
        across, down = ([(a, b) for a, b in each if b - a >= _LEAST_SIDE] for each in spans)
        boxes = np.array([(x0, y0, x1, y1) for x0, x1 in across for y0, y1 in down]).reshape(-1, 4)
        apart = (boxes[:, None, :2] >= taken[:, 2:]) | (boxes[:, None, 2:] <= taken[:, :2])
        if len(free := boxes[apart.any(2).all(1)]):
            left, top, right, bottom = free[(free[:, 2:] - free[:, :2]).prod(1).argmax()]
            yield pixels[top:bottom, left:right]


def shrunk_photos(folders: Iterable[Path]) -> Iterator[Pixels]:
    for path in sorted(path for folder in folders for path in folder.rglob("*.jpg")):
        with Image.open(path) as photo:
            photo.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
            yield np.asarray(photo.convert("RGB"))
