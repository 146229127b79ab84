"""A line that is too long for one crop is read in overlapping pieces, whose frames are joined."""

import math

import numpy as np

from quadtext.arrays import Floats
from quadtext.recognition import ctc

# In heights of the line: the longest piece, and how much two share.
_LONGEST, _OVERLAP = 30, 3


def piece_bounds(aspect: float) -> list[tuple[float, float]]:
    """Where each piece starts and ends, as fractions of a line with this aspect ratio."""
    if aspect <= _LONGEST:
        return [(0, 1)]
    count = math.ceil((aspect - _OVERLAP) / (_LONGEST - _OVERLAP))
    overlap = _OVERLAP / aspect
    step = (1 - overlap) / count
    return [(number * step, (number + 1) * step + overlap) for number in range(count)]


def joined(probs: list[Floats], bounds: list[tuple[float, float]]) -> tuple[Floats, Floats]:
    """The pieces' (T, classes) frames as one, and each frame's place as a fraction of the line."""
    places = [
        start + (np.arange(len(frames)) + 0.5) * ((end - start) / len(frames))
        for frames, (start, end) in zip(probs, bounds, strict=True)
    ]
    if len(probs) == 1:
        return probs[0], places[0]
    cuts = [0]
    for index in range(len(probs) - 1):
        cuts += _seam(probs[index : index + 2], places[index : index + 2])
    kept = list(map(slice, cuts[::2], [*cuts[1::2], None]))
    return (
        np.concatenate([frames[part] for frames, part in zip(probs, kept, strict=True)]),
        np.concatenate([each[part] for each, part in zip(places, kept, strict=True)]),
    )


def _seam(probs: list[Floats], places: list[Floats]) -> list[int]:
    """The frame at which the first piece ends, and that at which the second starts.

    The two may place a character a frame apart, so they meet at one that both have read.
    """
    start, end = places[1][0], places[0][-1]
    middle, skipped = (start + end) / 2, int(places[0].searchsorted(start))
    first = ctc.best_path(probs[0][skipped:])
    second = ctc.best_path(probs[1][: places[1].searchsorted(end)])
    shared = [
        (abs(places[1][j] - middle) + 4 * apart, skipped + i, j)
        for label, i in zip(first.labels, first.frames, strict=True)
        for other, j in zip(second.labels, second.frames, strict=True)
        if label == other
        and (apart := abs(places[0][skipped + i] - places[1][j])) < (end - start) / 8
    ]
    if shared:
        return list(min(shared)[1:])
    return [int(each.searchsorted(middle)) for each in places]
