"""Choosing a model's default thresholds on validation photos."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from quadtext.datasets.labelled import Photo
from quadtext.evaluation.icdar2015 import Counts
from quadtext.evaluation.sets import count_result, read_all
from quadtext.manifest import Thresholds
from quadtext.reader import Reader

_CANDIDATES = np.arange(0.2, 0.7, 0.02).round(2).tolist()


def choose_thresholds(reader: Reader, photos: Sequence[Photo]) -> Thresholds:
    chosen = {
        "detection": _best(reader, photos, "detection", recognize=False),
        "fused": _best(reader, photos, "end_to_end", recognize=True),
    }
    return reader.model.manifest.thresholds.model_copy(update=chosen)


def _best(reader: Reader, photos: Sequence[Photo], task: str, *, recognize: bool) -> float:
    """The threshold with the best F over the sets, each weighted by the size of its photos."""
    totals: defaultdict[Path, list[Counts]] = defaultdict(lambda: [Counts()] * len(_CANDIDATES))
    weights: defaultdict[Path, int] = defaultdict(int)
    results = read_all(reader, photos, lambda _: {"min_score": 0, "recognize": recognize})
    for photo, result in zip(photos, results, strict=True):
        name = photo.path.parent
        weights[name] += result.pages[0].width * result.pages[0].height
        totals[name] = [
            total + count_result(photo, [word for word in result.words if word.score >= threshold])
            for total, threshold in zip(totals[name], _CANDIDATES, strict=True)
        ]
    curves = [[total.figures()[task]["f"] for total in totals[name]] for name in weights]
    curve = np.average(curves, axis=0, weights=list(weights.values()))
    # The curve is flat at its top and a few hundred photos make it rough, so it is smoothed.
    return float(_CANDIDATES[np.convolve(curve, [1, 2, 3, 2, 1], "same").argmax()])
