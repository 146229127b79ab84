"""One quad as four complex numbers, x + iy, for work that is done a word or a line at a time.

A NumPy call on eight numbers takes as long as some fifty operations on Python's own. Dividing by a
unit vector turns a point into that direction's frame. `geometry` works on many quads at once.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from quadtext.arrays import Floats


class Quad(NamedTuple):
    """Its corners, clockwise from the top left of its text."""

    a: complex
    b: complex
    c: complex
    d: complex

    @property
    def along(self) -> complex:
        return (self.b - self.a + self.c - self.d) / 2

    @property
    def down(self) -> complex:
        return (self.d - self.a + self.c - self.b) / 2

    @property
    def centre(self) -> complex:
        return sum(self) / 4

    def section(self, start: float, end: float) -> "Quad":
        """The part between two fractions of its length."""
        a, b, c, d = self
        return Quad(a + start * (b - a), a + end * (b - a), d + end * (c - d), d + start * (c - d))

    def turned(self, quarters: int) -> "Quad":
        """The same quad, starting so many corners further clockwise."""
        return Quad(*self[quarters % 4 :], *self[: quarters % 4])

    def array(self) -> Floats:
        return np.array(self, np.complex64).view(np.float32).reshape(4, 2)


def from_array(quads: Floats) -> list[Quad]:
    """From (N, 4, 2) quads, or from one of (4, 2)."""
    points = np.ascontiguousarray(quads, np.float32).view(np.complex64)
    return list(map(Quad._make, points.reshape(-1, 4).tolist()))


def to_array(quads: Sequence[Quad]) -> Floats:
    points = np.fromiter(chain.from_iterable(quads), np.complex64, 4 * len(quads))
    return points.view(np.float32).reshape(-1, 4, 2)


def dot(first: complex, second: complex) -> float:
    return (first * second.conjugate()).real
