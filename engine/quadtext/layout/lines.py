"""Detected words into the straight lines that the recogniser reads."""

import cmath
import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats
from quadtext.complex_quads import Quad, dot, from_array, to_array

# In heights of the taller word: how far off a line's axis its neighbour may sit.
_OFF_AXIS = 0.45
# The most that two neighbours' heights differ by, and that a line is taller than its tallest word.
_HEIGHT_RATIO, _THICKNESS = 2.0, 1.18
# The quads along a line of this many heights wander more.
_LONG, _LONG_THICKNESS = 15, 1.5
# So few words, with a gap of this many heights, are more often separate signs than one line.
_FEW, _GAP_AMONG_FEW = 3, 1.0
_PARALLEL = math.cos(math.radians(20))
# A quad's long side hints at its line's axis from the first aspect ratio, and shows it from the
# second. Below that, a 1 or an I is taller than it is wide.
_ELONGATED, _SLENDER = 2, 3.5


def line_quad(quads: Floats) -> Floats:
    """`around`, for (N, 4, 2) quads."""
    return np.asarray(quads[0]) if len(quads) == 1 else around(from_array(quads)).array()


def around(words: Sequence[Quad]) -> Quad:
    """The parallelogram around a line's words, which all run the same way."""
    if len(words) == 1:
        return words[0]
    total = Quad._make(map(sum, zip(*words, strict=True)))
    # The thinnest rectangle finds the axis better than the words' own edges do.
    _, (width, height), degrees = cv2.minAreaRect(to_array(words).reshape(-1, 2))
    axis = cmath.rect(1, math.radians(degrees))
    along = total.along / axis
    if abs(height * along.imag) > abs(width * along.real):
        axis, along = axis * 1j, along / 1j
    axis *= math.copysign(1, along.real)
    down = total.down / axis
    if down.imag <= 0.5 * abs(down):
        axis, down = cmath.rect(1, cmath.phase(total.along)), 1j
    slant, points = down / down.imag, [corner / axis for word in words for corner in word]
    xs, ys = [z.real - z.imag * slant.real for z in points], [z.imag for z in points]
    left, right, top, bottom = min(xs), max(xs), min(ys) * slant, max(ys) * slant
    return Quad(
        (left + top) * axis, (right + top) * axis, (right + bottom) * axis, (left + bottom) * axis
    )


def along_lines(quads: Floats) -> Floats:
    """(N, 4, 2) quads, restarted so that each one's first edge lies along its line of text.

    Which way along it the text runs is for the recogniser to say.
    """
    quads = geometry.upright(quads)
    width, height = geometry.sides(quads).T + 1e-3
    if not (height > _ELONGATED * width).any():
        return quads
    # As a complex number squared, a direction equals its opposite.
    first = (geometry.axes(quads)[:, 0] @ (1, 1j) / width) ** 2
    aspect = np.maximum(width / height, height / width)
    votes = np.where(width > height, first, -first) * (aspect - _ELONGATED).clip(0, 4)
    belief = votes + 0.6 + 2 * votes.sum() / max(np.abs(votes).sum(), 20)
    pairs = geometry.touching(geometry.grown(quads, 1))
    np.add.at(belief, pairs, votes[pairs[:, ::-1]])
    across = (np.where(aspect > _SLENDER, votes, belief) * first.conj()).real < 0
    return np.where(across[:, None, None], geometry.turned(quads, 1), quads)


def aligned(words: Sequence[Quad]) -> list[Quad]:
    """The quads of one line, all running the way that the first does."""
    along = words[0].along
    return [word.turned(2) if dot(word.along, along) < 0 else word for word in words]


class Run(NamedTuple):
    """Words that one crop can hold, in order along `quad`, and all running its way."""

    indices: list[int]
    words: list[Quad]
    quad: Quad


def straight_runs(quads: Floats, widest_gap: float) -> list[Run]:
    """The straight runs of (N, 4, 2) words. A lone word is a run of one.

    `widest_gap` is in heights of the taller of two neighbours.
    """
    words, leaders = from_array(quads), list(range(len(quads)))

    def leader(word: int) -> int:
        while leaders[word] != word:
            leaders[word] = leaders[leaders[word]]
            word = leaders[word]
        return word

    length, height = geometry.sides(quads).T + 1e-3
    reach = geometry.lengthened(quads, max(widest_gap, 0) / 1.6 * height / length)
    shapes = [(word.centre, word.along, abs(word.down) + 1e-3) for word in words]
    for first, second in geometry.touching_pairs(reach):
        if _are_linked(shapes[first], shapes[second], widest_gap):
            leaders[leader(second)] = leader(first)
    groups = defaultdict(list)
    for word in range(len(quads)):
        groups[leader(word)].append(word)
    return [run for group in groups.values() for run in _straightened(group, words)]


_Shape = tuple[complex, complex, float]
"""A word's centre, the vector along it, and its height."""


def _are_linked(first: _Shape, second: _Shape, widest_gap: float) -> bool:
    """Whether two words stand side by side on a line."""
    (start, along, height), (end, other, other_height) = first, second
    cosine = dot(along, other) / (abs(along) * abs(other) + 1e-6)
    taller, shorter = max(height, other_height), min(height, other_height)
    if abs(cosine) <= _PARALLEL or taller >= _HEIGHT_RATIO * shorter:
        return False
    # A long word knows the line's direction better than a short one.
    axis = along + other if cosine > 0 else along - other
    step = (end - start) * abs(axis) / axis
    gap = abs(step.real) - (abs(along) + abs(other)) / 2
    return abs(step.imag) < _OFF_AXIS * taller and gap < widest_gap * taller


def _straightened(group: list[int], quads: list[Quad]) -> list[Run]:
    """Cut a chain of words where it bends or steps, by choice at a wide gap near its middle."""
    if len(group) == 1:
        return [Run(group, [quads[group[0]]], quads[group[0]])]
    words = aligned([quads[index] for index in group])
    line, tallest = around(words), max([abs(word.down) for word in words]) + 1e-6
    back = cmath.rect(1 / tallest, -cmath.phase(line.along))
    places = [[(corner * back).real for corner in word] for word in words]
    order = sorted(range(len(group)), key=lambda index: sum(places[index]))
    gaps = [min(places[after]) - max(places[before]) for before, after in pairwise(order)]
    group = [group[index] for index in order]
    most = _LONG_THICKNESS if abs(line.along) > _LONG * tallest else _THICKNESS
    if abs(line.down) <= most * tallest and (len(group) > _FEW or max(gaps) < _GAP_AMONG_FEW):
        return [Run(group, [words[index] for index in order], line)]
    last = max(len(gaps) - 1, 1)
    cut = 1 + max(range(len(gaps)), key=lambda index: gaps[index] - abs(index / last - 0.5))
    return _straightened(group[:cut], quads) + _straightened(group[cut:], quads)
