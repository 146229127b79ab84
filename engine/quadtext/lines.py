"""Words into lines, and lines into reading order."""

from statistics import median

import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats

# In heights of the text: the widest gap within a line, and how far off its axis a word may sit.
_WIDEST_GAP = 1.6
_OFF_AXIS = 0.45
_PARALLEL = np.cos(np.radians(25))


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
        ((vectors[a, 0] * vectors[b, 0]).sum(1) > _PARALLEL * sides[a, 0] * sides[b, 0])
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


def _page_direction(along: Floats) -> tuple[float, float]:
    """The unit vector that most of the text runs along; long words count for more."""
    lengths = np.maximum(np.linalg.norm(along, axis=1), 1e-3)
    units = along / lengths[:, None]
    samples = units[:: max(len(units) // 64, 1)]
    agree = samples @ units.T > _PARALLEL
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
