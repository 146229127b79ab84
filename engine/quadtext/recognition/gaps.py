"""Reading the shortest words of running text from the gaps that they leave.

The detector outlines an "I" or an "a" badly or not at all, but the heat map covers it. Seen with
the ends of its neighbours, it is plain to the recogniser.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np

from quadtext import geometry
from quadtext.arrays import Flags, Floats
from quadtext.detection.heat import HeatMap
from quadtext.layout.lines import chains
from quadtext.recognition.transcriber import Reading, Scored, Transcriber, split
from quadtext.steps import Steps

# The detection score of a word whose ends can be trusted.
_FIRM = 0.7
# In heights: the narrowest gap that may hold a word, the one beyond a line's end, and how much of
# each neighbour is seen.
_NARROWEST, _OPEN, _CONTEXT = 0.35, 1.1, 2
# Beyond an end, the heat is taken so many heights out.
_NEAR = 0.35
_HOT, _COLD = 0.4, 0.3
_MOST_LETTERS, _BELIEVED = 3, 0.4


@dataclass(frozen=True, slots=True, eq=False)
class _Gap:
    """`view` also holds the neighbours' ends. `sides` says whether there is a left and a right."""

    quad: Floats
    view: Floats
    sides: tuple[bool, bool]
    score: float


def with_gaps_read(
    words: list[Scored], heat: HeatMap, transcriber: Transcriber, least_confidence: float
) -> Steps[list[Scored]]:
    """What a gap is read to hold replaces the doubtful words in it."""
    firm = [
        len(r.text) > 1 and r.confidence > least_confidence and score > _FIRM for r, score in words
    ]
    if not any(firm):
        return words
    quads, doubtful = np.stack([reading.quad for reading, _ in words]), ~np.array(firm)
    gaps = list(_gaps(list(compress(words, firm)), heat))
    readings = yield from transcriber.read([gap.view for gap in gaps])
    kept, added = np.ones(len(words), bool), list[Scored]()
    for gap, reading in zip(gaps, readings, strict=True):
        parts = list(split(reading))
        inner = parts[gap.sides[0] : len(parts) - gap.sides[1]]
        if inner and all(_belongs(part, gap) for part in inner):
            kept &= ~(doubtful & _holds(gap.quad, quads.mean(1)))
            added += [(part, gap.score) for part in inner]
    return list(compress(words, kept)) + added


def _gaps(firm: list[Scored], heat: HeatMap) -> Iterator[_Gap]:
    """The hot gaps between the words of a line, and the short hot stretches beyond its ends."""
    quads = np.stack([reading.quad for reading, _ in firm])
    width, height = geometry.sides(quads).T
    along = geometry.axes(quads)[:, 0] * (height / width)[:, None]
    starts, ends = quads[:, [0, 3]], quads[:, [1, 2]]
    lines = chains(quads)
    before, after = np.array(
        [pair for line in lines for pair in zip([-1, *line], [*line, -1], strict=True)]
    ).T
    left = np.where(
        before[:, None, None] < 0, (starts - _OPEN * along[:, None])[after], ends[before]
    )
    right = np.where(
        after[:, None, None] < 0, (ends + _OPEN * along[:, None])[before], starts[after]
    )
    step = along[np.maximum(before, after)]
    room = ((right - left).mean(1) * step).sum(1) / (step**2).sum(1)
    middle, outward = (left + right).mean(1) / 2, (after < 0) * 1.0 - (before < 0)
    # Beyond a line's end, heat that goes on is a longer word's, which the view would cut.
    ending = (outward == 0) | (heat.at(middle + _OPEN * outward[:, None] * step) < _COLD)
    hot = heat.at(middle - (_OPEN / 2 - _NEAR) * outward[:, None] * step) > _HOT
    for i in np.flatnonzero((room > _NARROWEST) & hot & ending):
        pair = before[i], after[i]
        first, last = (along[j] * min(_CONTEXT, width[j] / height[j]) * (j >= 0) for j in pair)
        yield _Gap(
            _between(left[i], right[i]),
            _between(left[i] - first, right[i] + last),
            (bool(pair[0] >= 0), bool(pair[1] >= 0)),
            min(firm[j][1] for j in pair if j >= 0),
        )


def _between(left: Floats, right: Floats) -> Floats:
    """The quad with these two edges, each given from top to bottom."""
    return np.array([left[0], right[0], right[1], left[1]], np.float32)


def _belongs(part: Reading, gap: _Gap) -> bool:
    worded = len(part.text) <= _MOST_LETTERS and part.text[0].isalnum()
    return worded and part.chance > _BELIEVED and bool(_holds(gap.quad, part.quad.mean(0)))


def _holds(quad: Floats, points: Floats) -> Flags:
    local = (points - quad.mean(0)) @ np.linalg.pinv(geometry.axes(quad))
    return np.asarray((np.abs(local) < 0.5).all(-1))
