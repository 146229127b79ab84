"""Choosing a model's calibration and default thresholds on validation photos."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from quadtext.datasets.labels import Photo
from quadtext.evaluation import icdar2015
from quadtext.evaluation.protocols import Protocol
from quadtext.evaluation.sets import counts_by_threshold, read_all
from quadtext.manifest import Thresholds
from quadtext.reader import Reader
from quadtext.recognition.fusion import calibrated, logits

_CANDIDATES = np.arange(0.2, 0.8, 0.02).round(2).tolist()


def fit_calibration(reader: Reader, photos: Sequence[Photo]) -> tuple[float, float]:
    """Logistic regression of whether a quad is right on its logit. The reader must have none."""
    scores, right = [], []
    for photo, words in read_all(reader, photos, lambda _: {"min_score": 0, "recognize": False}):
        pairs, counted = icdar2015.match(*Protocol().shapes(photo.labels, words))
        scores += [words[index].score for index in counted]
        right += [index in pairs.values() for index in counted]
    inputs = np.column_stack([logits(np.array(scores)), np.ones(len(scores))])
    # A pull towards no change keeps a small or one-sided set from giving extreme values.
    weights = plain = np.array([1.0, 0.0])
    for _ in range(20):
        chances = calibrated(np.array(scores), *weights)
        slope = inputs.T @ (np.array(right) - chances) + plain - weights
        weights = weights + np.linalg.solve(
            inputs.T * (chances * (1 - chances)) @ inputs + np.eye(2), slope
        )
    return round(float(weights[0]), 2), round(float(weights[1]), 2)


def choose_thresholds(reader: Reader, photos: Sequence[Photo]) -> Thresholds:
    chosen = {
        "detection": _best(reader, photos, "detection", recognize=False),
        "fused": _best(reader, photos, "end_to_end"),
    }
    return reader.model.manifest.thresholds.model_copy(update=chosen)


def _best(reader: Reader, photos: Sequence[Photo], task: str, **options: Any) -> float:
    """The threshold with the best F over the sets, each weighted by the count of its photos."""
    results = read_all(reader, photos, lambda _: {"min_score": 0, **options})
    sets = [list(group) for _, group in groupby(results, lambda result: result[0].path.parent)]
    curves = [
        [total.figures()[task]["f"] for total in counts_by_threshold(each, Protocol(), _CANDIDATES)]
        for each in sets
    ]
    curve = np.average(curves, axis=0, weights=[len(each) for each in sets])
    # The curve is flat at its top and a few hundred photos make it rough, so it is smoothed.
    return float(_CANDIDATES[np.convolve(curve, [1, 2, 3, 2, 1], "same").argmax()])
