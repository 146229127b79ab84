"""Repairing words that the edge of a tile or packed piece cuts.

Each detection has a window: the (left, top, right, bottom) of the part of the page that the
detector was shown. A side on the page's own border is infinite, since it cuts nothing.
"""

import numpy as np

from quadtext import geometry
from quadtext.arrays import Flags, Floats, Indices
from quadtext.detection.nms import Detections

# Distances from a window's edge, in thicknesses of the word. Within the first, a word counts as
# cut. Within the second it may be, as the detector often leaves out a letter that is cut in two.
_CUT, _MAYBE_CUT = 0.3, 1.2
# Another detection proves the cut by reaching this far past the edge.
_PAST_EDGE = 0.1
# Two detections are in line if the rectangle around both is under this many times as thick.
_IN_LINE = 1.6
# They must also share this area, in squared thicknesses, which is about half a letter.
_SHARED = 0.3
# A fragment gives way only to a detection with this share of its score. It is dropped if that one
# covers this share of its length, and is otherwise joined to it.
_CREDIBLE, _COVERED = 0.45, 0.8


def is_cut(quads: Floats, windows: Floats) -> Flags:
    """Whether each of (N, 4, 2) quads reaches an edge of its window."""
    return np.asarray((_room(quads, windows) < _CUT * _thickness(quads)[:, None]).any(1))


def stitched(words: Detections, windows: Floats) -> tuple[Detections, Flags]:
    """Drop fragments of words that were also seen whole, and join those of words that were not.

    Also says which of the remaining words may still be cut.
    """
    cut = is_cut(words.quads, windows)
    fragments, others = _continued(words.quads, windows)
    if not len(fragments):
        return words, cut
    quads, scores, alive = words.quads.copy(), words.scores.copy(), np.ones(len(words), bool)
    in_line, both = _around(quads[fragments], quads[others])
    fragments, others, lengths = fragments[in_line], others[in_line], geometry.sides(quads).max(1)
    cut[fragments] = True
    added = geometry.sides(both[in_line]).max(1) - lengths[others]
    mutual = np.isin(fragments * len(words) + others, others * len(words) + fragments)
    credible = scores[others] >= _CREDIBLE * scores[fragments]
    extends = added >= (1 - _COVERED) * lengths[fragments]
    # A part with a counterpart across the seam is kept, to be joined to it.
    covered = credible & ~extends & ~np.isin(fragments, fragments[mutual])
    alive[fragments[covered]] = False
    parts = np.stack([fragments, others], 1)[mutual | (credible & extends)].tolist()
    # A word may cross several seams, so each part points to the detection that took it in.
    owner = list(range(len(words)))
    for pair in parts:
        first, second = (_root(owner, index) for index in pair)
        if first != second and alive[first] and alive[second]:
            in_line, both = _around(quads[[first]], quads[[second]])
            if in_line[0]:
                quads[first], scores[first] = both[0], min(scores[first], scores[second])
                owner[second], alive[second], cut[first] = first, False, False
    return Detections(quads, scores).take(alive), cut[alive]


def _root(owner: list[int], index: int) -> int:
    while owner[index] != index:
        index = owner[index]
    return index


def _thickness(quads: Floats) -> Floats:
    return np.asarray(geometry.sides(quads).min(-1))


def _room(quads: Floats, windows: Floats) -> Floats:
    """(N, 4): the distance to each edge of the window; negative beyond it."""
    return np.asarray((geometry.bounds(quads) - windows) * (1, 1, -1, -1))


def _continued(quads: Floats, windows: Floats) -> tuple[Indices, Indices]:
    """Pairs of a word that ends near its window's edge and one that overlaps it and crosses it."""
    thickness = _thickness(quads)[:, None]
    near = _room(quads, windows) < _MAYBE_CUT * thickness
    if not near.any():
        return np.zeros(0, np.intp), np.zeros(0, np.intp)
    pairs = geometry.touching(quads)
    pairs = np.concatenate([pairs, pairs[:, ::-1]])
    word, other = pairs[near[pairs[:, 0]].any(1)].T
    past = _room(quads[other], windows[word]) < -_PAST_EDGE * thickness[word]
    proven = (near[word] & past).any(1) & (windows[word] != windows[other]).any(1)
    return word[proven], other[proven]


def _around(first: Floats, second: Floats) -> tuple[Flags, Floats]:
    """For N pairs of quads: whether they overlap along one line, and the rectangle around both."""
    swap = (geometry.sides(second).max(1) > geometry.sides(first).max(1))[:, None, None]
    longer, shorter = np.where(swap, second, first), np.where(swap, first, second)
    along = geometry.axes(geometry.lengthwise(longer))[:, 0]
    along /= np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-6)
    frames = np.stack([along, along[:, ::-1] * np.array([-1, 1], np.float32)], 1)
    a, b = (geometry.bounds(each @ frames.transpose(0, 2, 1)) for each in (longer, shorter))
    whole = np.hstack([np.minimum(a, b)[:, :2], np.maximum(a, b)[:, 2:]])
    # A stub of one letter may be taller than it is long, so the longer part gives the thickness.
    thickness = _thickness(longer)
    limit = _IN_LINE * np.minimum(thickness, geometry.sides(shorter).max(1))
    overlaps = geometry.shared_areas(a, b) > _SHARED * thickness**2
    return (whole[:, 3] - whole[:, 1] < limit) & overlaps, geometry.upright(
        geometry.corners(whole) @ frames
    )
