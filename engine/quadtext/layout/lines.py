"""Detected words into the straight lines that the recogniser reads."""

from collections import defaultdict

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats, Indices

# In heights of the taller word: how far off a line's axis its neighbour may sit.
_OFF_AXIS = 0.45
# The most that two neighbours' heights differ by, and that a line is taller than its tallest word.
_HEIGHT_RATIO, _THICKNESS = 2.0, 1.18
# The quads along a line of this many heights wander more.
_LONG, _LONG_THICKNESS = 15, 1.5
# So few words, with a gap of this many heights, are more often separate signs than one line.
_FEW, _GAP_AMONG_FEW = 3, 1.0
_PARALLEL = np.cos(np.radians(20))
# A quad's long side hints at its line's axis from the first aspect ratio, and shows it from the
# second. Below that, a 1 or an I is taller than it is wide.
_ELONGATED, _SLENDER = 2, 3.5


def line_quad(quads: Floats) -> Floats:
    """The parallelogram around a line's (N, 4, 2) words, which all run the same way."""
    if len(quads) == 1:
        return np.asarray(quads[0])
    along, down = geometry.axes(quads).sum(0)
    points = quads.reshape(-1, 2).astype(np.float32)
    # The thinnest rectangle finds the axis better than the words' own edges do.
    edges = np.diff(cv2.boxPoints(cv2.minAreaRect(points))[:3], axis=0)
    edge = edges[np.abs(edges @ along).argmax()]
    basis = np.array([edge * np.sign(edge @ along), down])
    if np.linalg.det(basis) <= 0.5 * np.prod(np.hypot(*basis.T)):
        return geometry.enclosing(points, along)
    box = geometry.bounds(points @ np.linalg.inv(basis))
    return np.asarray(geometry.rectangle(*box) @ basis, np.float32)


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


def aligned(quads: Floats) -> Floats:
    """The quads of one line, all running the way that the first does."""
    along = geometry.axes(quads)[:, 0]
    return np.where((along @ along[0] < 0)[:, None, None], geometry.turned(quads, 2), quads)


def straight_runs(quads: Floats, widest_gap: float) -> list[Indices]:
    """Each run of words that one crop can hold, in order along it. A lone word is a run of one.

    `widest_gap` is in heights of the taller of two neighbours.
    """
    leaders = list(range(len(quads)))

    def leader(word: int) -> int:
        while leaders[word] != word:
            leaders[word] = leaders[leaders[word]]
            word = leaders[word]
        return word

    for first, second in _links(quads, widest_gap).tolist():
        leaders[leader(second)] = leader(first)
    groups = defaultdict(list)
    for word in range(len(quads)):
        groups[leader(word)].append(word)
    return [run for group in groups.values() for run in _straightened(np.array(group), quads)]


def _links(quads: Floats, widest_gap: float) -> Indices:
    """(P, 2): the pairs of words that stand side by side on a line."""
    vectors, sides, centres = geometry.axes(quads), geometry.sides(quads) + 1e-3, quads.mean(1)
    pairs = geometry.touching(
        geometry.lengthened(quads, max(widest_gap, 0) / 1.6 * sides[:, 1] / sides[:, 0])
    )
    a, b = pairs.T
    cosine = (vectors[a, 0] * vectors[b, 0]).sum(1) / (sides[a, 0] * sides[b, 0])
    # A long word knows the line's direction better than a short one.
    axis = vectors[a, 0] + vectors[b, 0] * np.sign(cosine)[:, None]
    axis /= np.maximum(np.linalg.norm(axis, axis=1, keepdims=True), 1e-3)
    step = centres[b] - centres[a]
    forward, aside = (step * axis).sum(1), step[:, 0] * axis[:, 1] - step[:, 1] * axis[:, 0]
    gap = np.abs(forward) - (sides[a, 0] + sides[b, 0]) / 2
    taller, shorter = np.maximum(sides[a, 1], sides[b, 1]), np.minimum(sides[a, 1], sides[b, 1])
    linked = (
        (np.abs(cosine) > _PARALLEL)
        & (np.abs(aside) < _OFF_AXIS * taller)
        & (gap < widest_gap * taller)
        & (taller < _HEIGHT_RATIO * shorter)
    )
    return np.asarray(pairs[linked])


def _straightened(group: Indices, quads: Floats) -> list[Indices]:
    """Cut a chain of words where it bends or steps, by choice at a wide gap near its middle."""
    if len(group) == 1:
        return [group]
    words = aligned(quads[group])
    line, tallest = line_quad(words), geometry.sides(words)[:, 1].max()
    length, thickness = geometry.sides(line)
    places = words @ geometry.axes(line)[0] / max(length, 1e-3)
    order = places.mean(1).argsort()
    gaps = (places.min(1)[order[1:]] - places.max(1)[order[:-1]]) / tallest
    most = _LONG_THICKNESS if length > _LONG * tallest else _THICKNESS
    if thickness <= most * tallest and (len(group) > _FEW or gaps.max() < _GAP_AMONG_FEW):
        return [group[order]]
    cut = 1 + int((gaps - np.abs(np.linspace(-0.5, 0.5, len(gaps)))).argmax())
    return _straightened(group[order[:cut]], quads) + _straightened(group[order[cut:]], quads)
