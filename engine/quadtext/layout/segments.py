"""Words into segments: runs of words on one row that no gutter or wide gap interrupts."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from quadtext.arrays import Floats, Indices
from quadtext.layout.boxes import Boxes, chained, matched, median
from quadtext.layout.gutters import before_gutter

# All lengths are in heights of the text. Neighbours in a row are sought this far apart,
_FARTHEST = 7
# but a gap wider than this is a space only if the lines above and below run across it.
_WIDEST_SPACE = 1.6
# One of those two lines is enough for a gap of up to this width.
_LOOSE_SPACE = 4
_OFF_AXIS = 0.5
_HEIGHT_RATIO = 2.2
# A drop cap is at least this many times as high as the text beside it.
_DROP_CAP = 1.7
# Fewer words than this cannot show a tab stop with text on both sides.
_FEWEST_FOR_GUTTERS = 6


@dataclass(frozen=True, slots=True, eq=False)
class Segments:
    """`words` lists each segment's words from left to right."""

    words: list[list[int]]
    boxes: Boxes


def with_drop_caps_raised(words: Boxes) -> Boxes:
    """Shrink each initial that spans several rows to the first of them, where it is read."""
    if len(words) < _FEWEST_FOR_GUTTERS:
        return words
    is_letter = words.right - words.left < 1.3 * words.height
    caps = (is_letter & (words.height > _DROP_CAP * median(words.height))).nonzero()[0]
    if not len(caps):
        return words
    y, height = words.y.copy(), words.height.copy()
    right, half = words.right[caps], height[caps] / 2
    cap, word = words.within(right, y[caps] - 1.1 * half, right + half, y[caps] + half)
    smaller = _DROP_CAP * words.height[word] < 2 * half[cap]
    for index in np.unique(cap[smaller]).tolist():
        beside = word[smaller & (cap == index)]
        first = beside[words.y[beside].argmin()]
        if words.y[beside].max() - words.y[first] > 0.7 * words.height[first]:
            y[caps[index]], height[caps[index]] = words.y[first], words.height[first]
    return Boxes(words.left, words.right, y, height, words.slope)


def neighbours(words: Boxes) -> Indices:
    """The next word to the right of each in its row, or -1."""
    half = (words.right - words.left) / 2
    middle, height = words.left + half, words.height
    start_y, end_y = words.y - half * words.slope, words.y + half * words.slope
    starts = Boxes(words.left, words.left, start_y, height, words.slope)
    reach = height * (1 + 2 * np.abs(words.slope))
    a, b = starts.within(words.left, end_y - reach, words.right + _FARTHEST * height, end_y + reach)
    gap = words.left[b] - words.right[a]
    # A long word knows the row's direction better than a short one.
    slope = (words.slope[a] * half[a] + words.slope[b] * half[b]) / (half[a] + half[b] + height[a])
    aside = np.abs(start_y[b] - end_y[a] - slope * gap)
    taller, shorter = np.maximum(height[a], height[b]), np.minimum(height[a], height[b])
    fits = (middle[b] > middle[a]) & (aside < _OFF_AXIS * (taller + shorter) / 2 + 0.1 * shorter)
    a, b, costs, alike = a[fits], b[fits], (gap + 2 * aside)[fits], taller < _HEIGHT_RATIO * shorter
    following = matched(len(words), a, b, costs)
    # A word of another size is matched first and unlinked after, so that no link jumps over it.
    following[a[(following[a] == b) & ~alike[fits]]] = -1
    return following


def skew(words: Boxes, following: Indices) -> float:
    """The median slope of the long rows, which is more exact than that of any one word."""
    close = words.left[following] - words.right < _WIDEST_SPACE * words.height
    runs = [run for run in chained(np.where(close, following, -1)) if len(run) > 2]
    if len(runs) < 3:
        return 0
    first, last = np.array([(run[0], run[-1]) for run in runs]).T
    middle = (words.left + words.right) / 2
    lengths = middle[last] - middle[first]
    slopes = (words.y[last] - words.y[first]) / lengths
    order = slopes.argsort()
    weights = lengths[order].cumsum()
    return float(slopes[order[weights.searchsorted(weights[-1] / 2)]])


def segments(words: Boxes, following: Indices) -> Segments:
    """`following` is the result of `neighbours`."""
    if len(words) >= _FEWEST_FOR_GUTTERS:
        following = np.where(before_gutter(words, following), -1, following)
    height = np.maximum(words.height, words.height[following])
    gap = (words.left[following] - words.right) / height
    wide = (following >= 0) & (gap > _WIDEST_SPACE)
    close = np.where(wide, -1, following)
    runs = measured(words, chained(close))
    if len(runs.words) < 3 or not wide.any():
        return runs
    loose = wide.nonzero()[0]
    start, end, y = words.right[loose], words.left[following[loose]], words.y[loose]
    link, run = runs.boxes.within(start, y - 3 * height[loose], end, y + 3 * height[loose])
    across = (runs.boxes.left[run] < start[link]) & (runs.boxes.right[run] > end[link])
    across &= runs.boxes.height[run] < 1.3 * height[loose[link]]
    bridged = np.zeros((2, len(loose)), bool)
    bridged[(runs.boxes.y[run] > y[link])[across].astype(np.intp), link[across]] = True
    spaces = loose[bridged.sum(0) > (gap[loose] > _LOOSE_SPACE)]
    close[spaces] = following[spaces]
    return measured(words, chained(close)) if len(spaces) else runs


def measured(words: Boxes, runs: list[list[int]]) -> Segments:
    """The runs of words with their boxes. A word counts in a mean by its length."""
    order = np.fromiter(chain.from_iterable(runs), np.intp, len(words))
    starts = np.cumsum([0, *map(len, runs[:-1])])
    weights = (words.right - words.left)[order]
    total = np.add.reduceat(weights, starts)

    def mean(values: Floats) -> Floats:
        return np.asarray(np.add.reduceat(values[order] * weights, starts) / total)

    left = np.minimum.reduceat(words.left[order], starts)
    right = np.maximum.reduceat(words.right[order], starts)
    return Segments(runs, Boxes(left, right, mean(words.y), mean(words.height), mean(words.slope)))
