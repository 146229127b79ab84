"""Words into lines."""

import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats

# In heights of the text: the widest gap within a line, and how far off its axis a word may sit.
_WIDEST_GAP = 1.6
_OFF_AXIS = 0.45
PARALLEL = np.cos(np.radians(25))


def line_quad(quads: Floats) -> Floats:
    """The quad around one line's words."""
    if len(quads) == 1:
        return np.asarray(quads[0])
    return geometry.enclosing(quads.reshape(-1, 2), geometry.axes(quads)[:, 0].sum(0))


def chains(quads: Floats) -> list[list[int]]:
    """Link each word to the nearest one that carries on from it."""
    vectors, sides, centres = geometry.axes(quads), geometry.sides(quads), quads.mean(1)
    reach = vectors[:, 0] * (_WIDEST_GAP * sides[:, 1] / np.maximum(sides[:, 0], 1e-3))[:, None]
    stretched = quads + geometry.CORNER_SIGNS[:, :1] * reach[:, None] / 2
    a, b = np.array(geometry.touching_pairs(stretched), np.intp).reshape(-1, 2).T
    # A long word knows the line's direction better than a short one.
    axis = vectors[a, 0] + vectors[b, 0]
    axis /= np.maximum(np.linalg.norm(axis, axis=1, keepdims=True), 1e-3)
    step = centres[b] - centres[a]
    forward, aside = (step * axis).sum(1), step[:, 0] * axis[:, 1] - step[:, 1] * axis[:, 0]
    gap = np.abs(forward) - (sides[a, 0] + sides[b, 0]) / 2
    taller, shorter = np.maximum(sides[a, 1], sides[b, 1]), np.minimum(sides[a, 1], sides[b, 1])
    linked = (
        ((vectors[a, 0] * vectors[b, 0]).sum(1) > PARALLEL * sides[a, 0] * sides[b, 0])
        & (np.abs(aside) < _OFF_AXIS * taller)
        & (gap < _WIDEST_GAP * taller)
        & (taller < 2.5 * shorter)
    )
    pairs = np.where(forward[:, None] > 0, np.stack([a, b], 1), np.stack([b, a], 1))[linked]
    following: dict[int, int] = {}
    followers = set()
    for first, second in pairs[np.argsort((gap + np.abs(aside))[linked], kind="stable")].tolist():
        if first not in following and second not in followers:
            following[first] = second
            followers.add(second)
    lines, seen = [], set()
    # Words that follow another come last, for the sake of text that closes into a ring.
    for word in sorted(range(len(quads)), key=followers.__contains__):
        line = []
        while word >= 0 and word not in seen:
            seen.add(word)
            line.append(word)
            word = following.get(word, -1)
        lines += [line] * bool(line)
    return lines
