"""Words into reading order, paragraphs and tables. docs/layout.md describes the method."""

from collections.abc import Sequence

import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats, Indices
from quadtext.layout.blocks import blocks
from quadtext.layout.boxes import Boxes
from quadtext.layout.cuts import regions
from quadtext.layout.direction import logical_order, word_signs
from quadtext.layout.keystone import straightened
from quadtext.layout.segments import measured, neighbours, segments, skew, with_drop_caps_raised
from quadtext.layout.stacks import stacks

Line = list[int]
"""Indices of words, from the first to be read to the last."""
Row = list[Line]
"""The cells of a table's row, or one line of prose."""
Block = list[Row]
"""A paragraph or a table."""

# Words within this angle of each other run the same way.
_PARALLEL = np.cos(np.radians(25))
# The direction of a word with a lower aspect ratio is too uncertain to set it apart.
_ELONGATED = 1.5


def arrange(quads: Floats, texts: Sequence[str | None]) -> list[Block]:
    """The words of (N, 4, 2) quads in reading order. Each is in exactly one line.

    A quad's first edge gives its reading direction. The direction that most of the text has comes
    first, and then the others, such as a credit up the margin.
    """
    if len(quads) < 2:
        return [[[[0]]]] * len(quads)
    # Points and vectors are complex numbers here, so that a division turns them.
    centres = quads.mean(1, dtype=float) @ (1, 1j)
    along, down = (geometry.axes(quads.astype(float)) @ (1, 1j)).T
    along = np.where(np.abs(along) < 1e-3, 1e-3, along)
    heights = np.maximum(np.abs((down / along).imag * along), 1e-3)
    result, left = [], np.arange(len(quads))
    while len(left):
        direction = _main_direction(along[left])
        lengths = np.abs(along[left])
        runs_along = (along[left] / direction).real > _PARALLEL * lengths
        is_short = lengths < _ELONGATED * heights[left]
        group, left = left[runs_along | is_short], left[~(runs_along | is_short)]
        frame = centres[group] / direction, along[group] / direction, heights[group]
        result += _arranged(group, *frame, [texts[index] for index in group.tolist()])
    return result


def _main_direction(along: Floats) -> complex:
    """The unit vector that most of the text runs along. Long words count for more."""
    lengths = np.abs(along)
    units = along / lengths
    samples = units[:: max(len(units) // 16, 1)]
    agree = (units * samples[:, None].conj()).real > _PARALLEL
    total = along[agree[(agree @ lengths).argmax()]].sum()
    return complex(total / abs(total))


def _arranged(
    indices: Indices, centres: Floats, along: Floats, heights: Floats, texts: list[str | None]
) -> list[Block]:
    """Arrange words that run along x."""
    signs = word_signs(texts)
    page_sign = -1 if signs and sum(signs) < 0 else 1
    if page_sign < 0:
        centres, along = -centres.conj(), along.conj()
    words = _boxes(centres, along, heights)
    following = neighbours(words)
    if slope := skew(words, following):
        turn = complex(1, slope) / abs(complex(1, slope))
        words = _boxes(centres / turn, along / turn, heights)
    runs = segments(words, following)
    stacked = stacks(runs, texts)
    if upright := straightened(words, stacked):
        words, stacked = upright, stacks(measured(upright, runs.words), texts)
    spans, original = np.stack([words.left, words.right], 1).tolist(), indices.tolist()

    def line(cell: list[int]) -> Line:
        return [
            original[word] for word in (logical_order(cell, signs, page_sign) if signs else cell)
        ]

    return [
        [[line(cell) for cell in row] for row in block]
        for region in regions(stacked)
        for block in blocks(region, spans)
    ]


def _boxes(centres: Floats, along: Floats, heights: Floats) -> Boxes:
    lengths = np.abs(along)
    level = along.real > _PARALLEL * lengths
    slopes = np.where(level, along.imag / np.maximum(along.real, 1e-6), 0)
    half = np.where(level, along.real, lengths) / 2
    words = Boxes(centres.real - half, centres.real + half, centres.imag, heights, slopes)
    return with_drop_caps_raised(words)
