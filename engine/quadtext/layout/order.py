"""Lines into reading order."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats
from quadtext.layout.lines import PARALLEL, chains

Line = list[int]
"""Indices of words, from the first to be read to the last."""
Row = list[Line]
"""The cells of a table's row, or one line of prose."""
Block = list[Row]
"""A paragraph or a table."""


def arrange(quads: Floats, texts: Sequence[str | None]) -> list[Block]:
    """The words of (N, 4, 2) quads in reading order. Each is in exactly one line."""
    return [[[line]] for line in reading_order(quads)]


def reading_order(quads: Floats) -> list[list[int]]:
    """Lines of indices into (N, 4, 2) quads, whose first edges give their reading directions."""
    if len(quads) < 2:
        return [[0]] * len(quads)
    lines = chains(quads)
    along = geometry.axes(quads)[:, 0]
    x, y = _page_direction(along)
    level = quads @ np.array([[x, -y], [y, x]], np.float32)
    boxes = np.array([geometry.bounds(level[line].reshape(-1, 2)) for line in lines])
    counts = np.array([len(line) for line in lines])
    return [lines[index] for index in _ordered(np.arange(len(lines)), boxes, counts)]


def _page_direction(along: Floats) -> tuple[float, float]:
    """The unit vector that most of the text runs along; long words count for more."""
    lengths = np.maximum(np.linalg.norm(along, axis=1), 1e-3)
    units = along / lengths[:, None]
    samples = units[:: max(len(units) // 64, 1)]
    agree = samples @ units.T > PARALLEL
    x, y = along[agree[(agree @ lengths).argmax()]].sum(0)
    return (x / np.hypot(x, y), y / np.hypot(x, y)) if x or y else (1, 0)


def _gaps(starts: Floats, ends: Floats) -> list[tuple[float, float]]:
    """The width and the middle of each stretch that no interval covers, widest first."""
    order = np.argsort(starts)
    reached, following = np.maximum.accumulate(ends[order])[:-1], starts[order][1:]
    open_ = following > reached
    widths, middles = (following - reached)[open_], (following + reached)[open_] / 2
    return sorted(zip(widths.tolist(), middles.tolist(), strict=True), reverse=True)


def _ordered(lines: Floats, boxes: Floats, counts: Floats) -> list[int]:
    """Columns of prose are read one after another; all else, such as a receipt, row by row."""
    left, top, right, bottom = boxes[lines].T
    for _, middle in _gaps(left, right)[:8]:
        columns = lines[left < middle], lines[left > middle]
        if all(len(column) >= 3 and median(counts[column]) >= 3 for column in columns):
            return [line for column in columns for line in _ordered(column, boxes, counts)]
    # A heading across the columns hides their gutter, until a gap wider than the rest parts them.
    gaps = _gaps(top, bottom)
    if len(lines) > 6 and gaps:
        wide = sorted(middle for width, middle in gaps if width > 0.7 * gaps[0][0])
        if len(wide) <= max(len(lines) // 8, 1):
            bands = np.searchsorted(wide, top)
            parts = (lines[bands == band] for band in range(len(wide) + 1))
            return [line for part in parts for line in _ordered(part, boxes, counts)]
    rows: list[list[int]] = []
    for index in np.argsort(top + bottom, kind="stable").tolist():
        first = rows[-1][0] if rows else index
        height = min(bottom[index] - top[index], bottom[first] - top[first])
        if rows and top[index] + bottom[index] - top[first] - bottom[first] < height:
            rows[-1].append(index)
        else:
            rows.append([index])
    return [int(lines[index]) for row in rows for index in sorted(row, key=left.__getitem__)]
