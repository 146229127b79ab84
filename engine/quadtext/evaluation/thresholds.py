"""Choosing a model's default thresholds on validation photos."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from quadtext.datasets.labels import Photo
from quadtext.evaluation.protocols import Protocol
from quadtext.evaluation.sets import counts_by_threshold, read_all
from quadtext.manifest import Thresholds
from quadtext.reader import Reader

_CANDIDATES = np.arange(0.2, 0.8, 0.02).round(2).tolist()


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
