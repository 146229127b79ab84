"""Straightening columns that lean, as on a page photographed at an angle."""

from statistics import median

import numpy as np

from quadtext.layout.boxes import Boxes
from quadtext.layout.stacks import Stack

_FEWEST_LINES = 4
# The edges that agree on the lean must add up to this many heights.
_EVIDENCE = 40
# In heights of the text: how far most lines may stray from a straight edge,
_STRAIGHT = 0.2
# and the sideways drift over the page that is too small to correct.
_NEGLIGIBLE = 0.3


def straightened(words: Boxes, stacks: list[Stack]) -> Boxes | None:
    """The words, moved sideways so that the edges of prose are vertical. None if they are."""
    edges = [edge for stack in stacks if stack.is_prose for edge in _straight_edges(stack)]
    if len(edges) < 2:
        return None
    x, lean, length = np.array(edges).T
    height, middle, y = float(np.median(words.height)), x.mean(), words.y - words.y.mean()
    agrees = np.ones(len(x), bool)
    for _ in range(2):
        # In perspective the lean changes linearly across the page. The last row keeps that change
        # near zero where all the edges are at one x.
        weights = length * agrees
        terms = np.stack([weights, weights * (x - middle)], 1)
        terms = np.vstack([terms, (0, 5 * height * length.max())])
        shared, change = np.linalg.lstsq(terms, np.append(lean * weights, 0))[0]
        agrees = np.abs(lean - shared - change * (x - middle)) * length < _STRAIGHT * height
    if length[agrees].sum() < _EVIDENCE * height:
        return None
    left, right = (
        side - y * (shared + change * (side - middle)) for side in (words.left, words.right)
    )
    if np.abs(left - words.left).max() < _NEGLIGIBLE * height or (right <= left).any():
        return None
    return Boxes(left, right, words.y, words.height, words.slope)


def _straight_edges(stack: Stack) -> list[tuple[float, float, float]]:
    """The x, the dx / dy and the length of each side of the stack that is not ragged."""
    lines, half, edges = stack.lines, len(stack.lines) // 2, []
    if len(lines) < _FEWEST_LINES:
        return []
    ys = [line.y - (stack.top + stack.bottom) / 2 for line in lines]
    for xs in ([line.left for line in lines], [line.right for line in lines]):
        lean = median([(xs[i + half] - xs[i]) / (ys[i + half] - ys[i]) for i in range(half)])
        upright = [x - lean * y for x, y in zip(xs, ys, strict=True)]
        x = median(upright)
        if 3 * sum([abs(each - x) < _STRAIGHT * stack.height for each in upright]) > 2 * len(lines):
            edges.append((x, lean, stack.bottom - stack.top))
    return edges
