"""Which gaps between neighbouring words are gutters, and not spaces.

Width cannot tell them apart: a justified line's spaces may be wider than a gutter of one em. A
gutter is found as a tab stop, where the words of several rows start or end at the same x with
white space running down beside them. All lengths are in heights of the text.
"""

import numpy as np

from quadtext.arrays import Flags, Floats, Indices
from quadtext.layout.boxes import Boxes

_NARROWEST = 0.4
# How far up and down a tab stop is followed, and how far its words may stray from it.
_REACH, _ALIGNED = 8, 0.3
# A word that covers the place this far outside the tab stop ends the white space.
_CLEARANCE = 0.3
# A gap casts a whole vote if it is this much wider than a space next to it, a weak one if it is as
# wide as those on both sides, and otherwise half of one. A tab stop needs `_VOTES`.
_SALIENT, _WEAK_VOTE, _HALF_VOTE, _VOTES = 0.3, 0.25, 0.5, 3
# An indented line beside a tab stop is cut off too, if the gap before it is this wide.
_LONGEST_INDENT, _INDENTED_GAP = 3, 1.2
# The ends of a box with a lower aspect ratio are too uncertain to block a gutter.
_SHORT_WORD = 1.5


def before_gutter(words: Boxes, following: Indices) -> Flags:
    """Whether a gutter parts each word from the one that follows it in its row."""
    linked = (following >= 0).nonzero()[0]
    preceding = np.full(len(words), -1)
    preceding[following[linked]] = linked
    # One word's height depends on its ascenders and descenders, so its neighbours count too.
    around = (
        np.where(side >= 0, words.height[side], words.height) for side in (preceding, following)
    )
    height = (words.height + sum(np.minimum(each, 1.5 * words.height) for each in around)) / 3
    cut = _at_tab_stop(words.mirrored(), height, following, preceding)
    cut[linked] |= _at_tab_stop(words, height, preceding, following)[following[linked]]
    return cut


def _at_tab_stop(words: Boxes, height: Floats, preceding: Indices, following: Indices) -> Flags:
    """Whether each word is the first of its row to the right of a left tab stop."""
    gap = np.where(preceding >= 0, words.left - words.right[preceding], np.inf) / height
    votes = _votes(gap, preceding, following)
    stops = votes.nonzero()[0]
    x, y, size = words.left[stops], words.y[stops], height[stops]
    stop, word = words.within(
        x - _CLEARANCE * size, y - _REACH * size, x + _LONGEST_INDENT * size, y + _REACH * size
    )
    inset, down = (words.left[word] - x[stop]) / size[stop], words.y[word] - y[stop]
    is_long = words.right - words.left > _SHORT_WORD * height
    blocks = (inset < -1.5 * _CLEARANCE) & is_long[word]
    top, bottom = _extent(len(stops), stop[blocks], down[blocks], np.inf, np.minimum)
    clear = (down > -top[stop]) & (down < bottom[stop])
    stop, word, inset, down = stop[clear], word[clear], inset[clear], down[clear]

    aligned = np.abs(inset) < _ALIGNED
    voting = aligned & (votes[word] > 0)
    # A river meanders, so a gap that matches the stop's at both edges is never a weak vote.
    opening = words.right[preceding]
    stray = np.maximum(np.abs(inset), np.abs(opening[word] - opening[stops[stop]]) / size[stop])
    weights = np.maximum(votes[word], _HALF_VOTE * (stray < _ALIGNED / 2))
    proven = np.bincount(stop[voting], weights[voting], len(stops)) >= _VOTES
    # Between two rows that vote, a row is cut even if a loose box has narrowed its gap.
    top, bottom = _extent(len(stops), stop[voting], down[voting], 0, np.maximum)
    between = (down > -top[stop]) & (down < bottom[stop]) & (inset > -3 * _CLEARANCE)
    between &= height[word] < 1.3 * size[stop]
    across = (words.left + words.right)[preceding[word]] < 2 * x[stop]
    cuts = proven[stop] & across & (voting | between | (gap[word] > _INDENTED_GAP))
    cuts &= (words.left + words.right)[word] > 2 * x[stop] - size[stop] * _CLEARANCE
    result = np.zeros(len(words), bool)
    result[word[cuts]] = True
    return result


def _votes(gap: Floats, preceding: Indices, following: Indices) -> Floats:
    """How strongly the gap before each word speaks for a gutter."""
    beside = np.where([preceding >= 0, following >= 0], [gap[preceding], gap[following]], np.inf)
    wider = np.minimum(gap, 99) - beside
    # All the spaces of a justified line are equal, so a river shows as gaps like their neighbours.
    like_spaces = ((np.abs(wider) < _SALIENT) | np.isinf(beside)).all(0)
    votes = np.where(like_spaces, _WEAK_VOTE, _HALF_VOTE)
    return np.where((preceding < 0) | (wider.max(0) > _SALIENT), 1, votes) * (gap > _NARROWEST)


def _extent(
    count: int, stop: Indices, down: Floats, default: float, pick: np.ufunc
) -> tuple[Floats, Floats]:
    """For each stop, the least or greatest distance among its offsets upwards, and downwards."""
    distances = np.full((2, count), default, float)
    pick.at(distances.reshape(-1), stop + count * (down > 0), np.abs(down))
    return distances[0], distances[1]
