"""Repairing words that the edge of a tile or packed piece cuts.

Each detection has a window: the (left, top, right, bottom) of the part of the page that the
detector was shown. A side on the page's own border is infinite, since it cuts nothing.
"""

import numpy as np

from quadtext import geometry
from quadtext.arrays import Flags, Floats
from quadtext.detection.nms import Detections

# Distances from a window's edge, in thicknesses of the word. Within the first, a word counts as
# cut. Within the second it may be, as the detector often leaves out a letter that is cut in two.
_CUT, _MAYBE_CUT = 0.3, 1.2
# Another detection proves the cut by reaching this far past the edge.
_PAST_EDGE = 0.1
# Two detections are in line if the rectangle around both is under this many times as thick.
_IN_LINE = 1.6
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
    pairs = _continued(words.quads, windows)
    if not pairs:
        return words, cut
    quads, scores, alive = words.quads.copy(), words.scores.copy(), np.ones(len(words), bool)
    parts = []
    for fragment, other in sorted(pairs):
        both = _around(quads[fragment], quads[other])
        if both is None:
            continue
        cut[fragment] = True
        length, own, others = geometry.sides(np.stack([both, quads[fragment], quads[other]])).max(1)
        if (other, fragment) in pairs:
            parts.append((fragment, other))
        elif scores[other] >= _CREDIBLE * scores[fragment]:
            if length - others < (1 - _COVERED) * own:
                alive[fragment] = False
            else:
                parts.append((fragment, other))
    # A word may cross several seams, so each part points to the detection that took it in.
    owner = list(range(len(words)))
    for pair in parts:
        first, second = (_root(owner, index) for index in pair)
        if first != second and alive[first] and alive[second]:
            both = _around(quads[first], quads[second])
            if both is not None:
                quads[first], scores[first] = both, min(scores[first], scores[second])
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


def _continued(quads: Floats, windows: Floats) -> set[tuple[int, int]]:
    """Pairs of a word that ends near its window's edge and one that overlaps it and crosses it."""
    thickness = _thickness(quads)[:, None]
    near = _room(quads, windows) < _MAYBE_CUT * thickness
    if not near.any():
        return set()
    pairs = geometry.touching(quads)
    pairs = np.concatenate([pairs, pairs[:, ::-1]])
    word, other = pairs[near[pairs[:, 0]].any(1)].T
    past = _room(quads[other], windows[word]) < -_PAST_EDGE * thickness[word]
    proven = (near[word] & past).any(1) & (windows[word] != windows[other]).any(1)
    return set(zip(word[proven].tolist(), other[proven].tolist(), strict=True))


def _around(first: Floats, second: Floats) -> Floats | None:
    """The rectangle around two quads that lie on one line and share at least half a letter."""
    both = np.stack([first, second])
    sides = geometry.sides(both)
    longer, axis = np.unravel_index(sides.argmax(), sides.shape)
    whole = geometry.enclosing(both.reshape(-1, 2), geometry.axes(both)[longer, axis])
    # A stub of one letter may be taller than it is long, so the longer part gives the thickness.
    thickness = sides[longer].min()
    in_line = geometry.sides(whole)[1] < _IN_LINE * min(thickness, sides[1 - longer].max())
    if not in_line or geometry.overlap(first, second)[2] < 0.3 * thickness**2:
        return None
    return geometry.turned(whole, -int(axis))
