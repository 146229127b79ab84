"""One score from the detector's and the recogniser's."""

import math
from collections.abc import Sequence

import numpy as np

from quadtext.arrays import Floats, sigmoid


def logits(scores: Floats) -> Floats:
    scores = scores.clip(1e-6, 1 - 1e-6)
    return np.asarray(np.log(scores / (1 - scores)))


def evidence(scores: Floats, heats: Floats) -> Floats:
    """(N, 3) terms for a calibration's weights, from quads' scores and the heat inside them."""
    return np.column_stack([logits(scores), np.ones(len(scores)), heats])


def calibrated(terms: Floats, weights: Sequence[float]) -> Floats:
    """The detector learns to give a quad's IoU. This turns it into the chance that it is right."""
    return sigmoid(terms[:, : len(weights)] @ weights)


def fuse(detection: float, recognition: float) -> float:
    """Eq. 8's S, the harmonic mean of the two scores' exponentials, mapped from 1..e to 0..1."""
    mean = 2 / (math.exp(-detection) + math.exp(-recognition))
    return min(max((mean - 1) / (math.e - 1), 0), 1)
