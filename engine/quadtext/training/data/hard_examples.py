"""Finding the places in the training photos where a detector errs, so that it can go over them."""

import math
import random
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import torch

from quadtext.arrays import Floats
from quadtext.evaluation.icdar2015 import match
from quadtext.models.textboxes import TextBoxes
from quadtext.training.data.corpus import Scene
from quadtext.training.detector_validation import labels_of, words_in

_MOST_PHOTOS, _MOST_PIXELS = 2500, 1_000_000
# A false word counts from the first score, and a true one is missed under the second.
_FALSE, _FOUND = 0.27, 0.45


def mistakes(model: TextBoxes, photos: Sequence[Scene], threads: int) -> dict[Scene, Floats]:
    """For each photo, the quads of its false words and of those that were missed."""
    chosen = random.Random(0).sample(photos, min(len(photos), _MOST_PHOTOS))
    training = model.training
    model.eval()
    with ThreadPoolExecutor(threads) as pool:
        places = dict(zip(chosen, pool.map(lambda p: _in_photo(model, p), chosen), strict=True))
    model.train(training)
    return places


@torch.no_grad()
def _in_photo(model: TextBoxes, photo: Scene) -> Floats:
    zoom = min(math.sqrt(3 * _MOST_PIXELS / photo.image.size), 1)
    image = cv2.resize(photo.image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    found = words_in(image, model, model.default_boxes, _FALSE)
    quads = found.quads / np.float32(zoom)
    pairs, counted = match(labels_of(photo), list(quads))
    missed = photo.wanted.copy()
    missed[[word for word, quad in pairs.items() if found.scores[quad] >= _FOUND]] = False
    return np.concatenate([quads[sorted({*counted} - {*pairs.values()})], photo.quads[missed]])
