"""Upright boxes in the frame of the text, and the search for their neighbours."""

from dataclasses import dataclass

import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats, Indices

# The search looks in vertical strips that are this many median heights wide.
_STRIP = 8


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
        spans, width = (self.left, self.right, self.y), _STRIP * median(self.height)
        return geometry.spans_within(spans, (left, top, right, bottom), width)


def median(values: Floats) -> float:
    """The upper median. `np.median` takes ten times as long on a few values."""
    return float(np.sort(values)[len(values) // 2])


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
