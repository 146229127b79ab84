"""Upright boxes in the frame of the text, and the search for their neighbours."""

from dataclasses import dataclass

import numpy as np

from quadtext.arrays import Floats, Indices

# The search looks in vertical strips that are this many median heights wide.
_STRIP = 16
_MOST_STRIPS = 256


@dataclass(frozen=True, slots=True, eq=False)
class Boxes:
    """N words or runs of words, with the text running along x. Every field is (N,).

    y: the middle. height: the thickness of the text. slope: dy / dx along the box.
    """

    left: Floats
    right: Floats
    y: Floats
    height: Floats
    slope: Floats

    def __len__(self) -> int:
        return len(self.y)

    def mirrored(self) -> "Boxes":
        return Boxes(-self.right, -self.left, self.y, self.height, -self.slope)

    def within(
        self, left: Floats, top: Floats, right: Floats, bottom: Floats
    ) -> tuple[Indices, Indices]:
        """Pairs of a window and a box whose horizontal midline meets it, sorted by window."""
        origin, low = self.left.min(), self.y.min()
        span, stride = self.right.max() - origin, self.y.max() - low + 2
        width = max(_STRIP * median(self.height), span / _MOST_STRIPS)

        def strip(x: Floats) -> Indices:
            return np.asarray(np.minimum(np.maximum(x - origin, 0), span) / width).astype(np.intp)

        first, window_first = strip(self.left), strip(left)
        box, box_strip = _ranges(first, strip(self.right) + 1)
        keys = box_strip * stride + (self.y[box] - low)
        order = keys.argsort()
        box, keys = box[order], keys[order]
        window, window_strip = _ranges(window_first, strip(right) + 1)
        start, end = (
            keys.searchsorted(
                window_strip * stride + np.minimum(np.maximum(y[window] - low, -0.5), stride - 1.5)
            )
            for y in (top, bottom)
        )
        query, place = _ranges(start, end)
        window, box = window[query], box[place]
        meets = ((self.left[box] <= right[window]) & (self.right[box] >= left[window])).nonzero()[0]
        window, box = window[meets], box[meets]
        # A pair that shares several strips counts in the first.
        once = window_strip[query[meets]] == np.maximum(first[box], window_first[window])
        return window[once], box[once]


def median(values: Floats) -> float:
    """The upper median. `np.median` takes ten times as long on a few values."""
    return float(np.sort(values)[len(values) // 2])


def _ranges(starts: Indices, ends: Indices) -> tuple[Indices, Indices]:
    """Every number of every range, with the index of its range first."""
    counts = np.maximum(ends - starts, 0)
    owner = np.arange(len(counts)).repeat(counts)
    return owner, np.arange(len(owner)) + (starts - counts.cumsum() + counts)[owner]


def chained(following: Indices) -> list[list[int]]:
    """The chains of a one-to-one successor map without cycles, in which -1 ends a chain."""
    is_first = np.ones(len(following), bool)
    is_first[following[following >= 0]] = False
    successors, chains = following.tolist(), []
    for index in is_first.nonzero()[0].tolist():
        chain = [index]
        while (index := successors[index]) >= 0:
            chain.append(index)
        chains.append(chain)
    return chains


def matched(count: int, first: Indices, second: Indices, costs: Floats) -> Indices:
    """The successor of each item, or -1. Candidate pairs are taken greedily, cheapest first."""
    following, taken = [-1] * count, [False] * count
    order = costs.argsort(kind="stable")
    for a, b in zip(first[order].tolist(), second[order].tolist(), strict=True):
        if following[a] < 0 and not taken[b]:
            following[a], taken[b] = b, True
    return np.array(following, np.intp)
