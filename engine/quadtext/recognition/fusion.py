"""One score from the detector's and the recogniser's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from quadtext.arrays import Floats, sigmoid

# A page is a photo up to the first number of characters, and a document from the second.
_CHARACTERS = (100, 300)


@dataclass(frozen=True, slots=True)
class ScoreMaps:
    """The maps for `fuse`. A doubtful word is more often right on a document than in a photo."""

    photos: tuple[float, ...] = ()
    documents: tuple[float, ...] = ()

    def for_page(self, characters: int) -> tuple[float, ...]:
        share = float(np.interp(characters, _CHARACTERS, (0, 1)))
        if not share or len(self.documents) != len(self.photos):
            return self.photos
        return tuple(a + share * (b - a) for a, b in zip(self.photos, self.documents, strict=True))


LINEAR = ScoreMaps()


def logits(scores: Floats) -> Floats:
    scores = scores.clip(1e-6, 1 - 1e-6)
    return np.asarray(np.log(scores / (1 - scores)))


def evidence(scores: Floats, heats: Floats) -> Floats:
    """(N, 3) terms for a calibration's weights, from quads' scores and the heat inside them."""
    return np.column_stack([logits(scores), np.ones(len(scores)), heats])


def calibrated(terms: Floats, weights: Sequence[float]) -> Floats:
    """The detector learns to give a quad's IoU. This gives the probability that it is right."""
    return sigmoid(terms[:, : len(weights)] @ weights)


def fuse(detection: float, recognition: float, score_map: Sequence[float] = ()) -> float:
    """Eq. 8's S, the harmonic mean of the two scores' exponentials, mapped from 1..e to 0..1.

    `score_map` holds the results at evenly spaced values of S. Without it the map is linear.
    """
    mean = 2 / (math.exp(-detection) + math.exp(-recognition))
    return mapped(min(max((mean - 1) / (math.e - 1), 0), 1), score_map)


def mapped(linear: float, score_map: Sequence[float]) -> float:
    if not score_map:
        return linear
    place = linear * (len(score_map) - 1)
    knot = min(int(place), len(score_map) - 2)
    return score_map[knot] + (place - knot) * (score_map[knot + 1] - score_map[knot])
