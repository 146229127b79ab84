"""Quads: arrays of shape (..., 4, 2), x and y in pixels, clockwise as seen on screen.

Coordinates are continuous: the top-left pixel covers 0 to 1 on both axes.
"""

from collections.abc import Callable

import cv2
import numpy as np

from quadtext.arrays import Flags, Floats, Indices, Pixels
from quadtext.complex_quads import from_array

# Each corner's side of the centre, along the word and across it.
CORNER_SIGNS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]], np.float32)
_TO_AXES = np.kron(CORNER_SIGNS / 2, np.eye(2, dtype=np.float32))
_TURNS = (np.arange(4)[:, None] + np.arange(4)) % 4
_MOST_STRIPS = 256
# Up to so many pairs, trying them all takes less time than a search.
_FEW_PAIRS = 30_000


def rectangle(left: float, top: float, right: float, bottom: float) -> Floats:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float32)


def corners(boxes: Floats) -> Floats:
    """(N, 4) upright boxes as quads."""
    return boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)


def bounds(quads: Floats) -> Floats:
    """(..., 4): left, top, right and bottom of the upright rectangle around each quad."""
    if quads.shape[-2] != 4 or quads.size < 100:
        return np.concatenate([quads.min(-2), quads.max(-2)], -1)
    # For many quads, several times as fast as a reduction over so short an axis.
    a, b, c, d = (quads[..., corner, :] for corner in range(4))
    low, high = (
        np.minimum(np.minimum(a, b), np.minimum(c, d)),
        np.maximum(np.maximum(a, b), np.maximum(c, d)),
    )
    return np.concatenate([low, high], -1)


def axes(quads: Floats) -> Floats:
    """(..., 2, 2): the mean vector along each quad (its first edge) and the one down it."""
    return np.asarray(quads.reshape(-1, 8).dot(_TO_AXES).reshape(*quads.shape[:-2], 2, 2))


def sides(quads: Floats) -> Floats:
    """(..., 2): the width and height of each quad, measured along its own axes."""
    vectors = axes(quads)
    return np.asarray(np.hypot(vectors[..., 0], vectors[..., 1]))


def signed_areas(quads: Floats) -> Floats:
    """Positive for clockwise quads."""
    a, b = quads[..., 2, :] - quads[..., 0, :], quads[..., 3, :] - quads[..., 1, :]
    return np.asarray((a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]) / 2)


def turned(quads: Floats, quarters: int) -> Floats:
    """The same quads, starting `quarters` corners further clockwise."""
    return np.asarray(quads.take(_TURNS[quarters % 4], -2))


def lengthwise(quads: Floats) -> Floats:
    """(N, 4, 2) quads, each restarted so that its first edge is a long one."""
    width, height = sides(quads).T
    return np.where((height > width)[:, None, None], turned(quads, 1), quads)


def upright(quads: Floats) -> Floats:
    """(N, 4, 2) quads, each restarted at the corner from which it runs most nearly rightwards."""
    vectors = axes(quads)
    rightward = vectors[..., 0] / np.maximum(np.hypot(vectors[..., 0], vectors[..., 1]), 1e-6)
    start = np.concatenate([rightward, -rightward], -1).argmax(-1)
    return np.asarray(quads[np.arange(len(quads))[:, None], _TURNS[start]])


def grown(quads: Floats, share: float) -> Floats:
    """The quads with a margin on every side, of this share of their thickness."""
    lengths = np.maximum(sides(quads), 1e-6)
    steps = axes(quads) * (share * lengths.min(-1, keepdims=True) / lengths)[..., None]
    return np.asarray(quads + CORNER_SIGNS @ steps)


def lengthened(quads: Floats, shares: Floats) -> Floats:
    """(N, 4, 2) quads, each with its share of its length added at both ends."""
    return np.asarray(quads + (quads - quads[:, [1, 0, 3, 2]]) * shares[:, None, None])


def section(quad: Floats, start: float, end: float) -> Floats:
    """The part of one quad between two fractions of its length."""
    return from_array(quad)[0].section(start, end).array()


def enclosing(points: Floats, direction: Floats) -> Floats:
    """The smallest rectangle around (N, 2) points whose first edge runs along `direction`."""
    x, y = direction / max(float(np.hypot(*direction)), 1e-6) if direction.any() else (1, 0)
    frame = np.array([[x, y], [-y, x]], np.float32)
    return np.asarray(rectangle(*bounds(points @ frame.T)) @ frame)


def fill(cells: Pixels | Floats, quads: Floats, value: int) -> None:
    """Paint (N, 4, 2) quads on a map, in place. They are measured in its cells."""
    for sixteenths in ((quads - 0.5) * 16).round().astype(np.int32):
        cv2.fillConvexPoly(cells, sixteenths, (value,), shift=4)


def overlap(first: Floats, second: Floats) -> tuple[float, float, float]:
    """The areas of two quads and of what they share. A concave quad counts as its convex hull."""
    a, b = cv2.convexHull(first), cv2.convexHull(second)
    area_a, area_b = cv2.contourArea(a), cv2.contourArea(b)
    if min(area_a, area_b) <= 0:
        return area_a, area_b, 0.0
    return area_a, area_b, min(max(cv2.intersectConvexConvex(a, b)[0], 0.0), area_a, area_b)


def iou(first: Floats, second: Floats) -> float:
    area_a, area_b, shared = overlap(first, second)
    return shared / (area_a + area_b - shared) if shared else 0.0


def touching(quads: Floats, share: float = 0) -> Indices:
    """(P, 2): each i < j of quads whose upright rectangles overlap, in ascending order.

    With `share`, they must overlap by more than that share of the smaller quad's area.
    """
    if len(quads) < 2:
        return np.zeros((0, 2), np.intp)
    boxes = bounds(quads)
    first, second = _meeting(boxes)
    if share and len(first):
        areas = np.abs(signed_areas(quads))
        meet = shared_areas(boxes[first], boxes[second]) > share * np.minimum(
            areas[first], areas[second]
        )
        first, second = first[meet], second[meet]
    return np.array([first, second]).T


def _meeting(boxes: Floats) -> tuple[Indices, Indices]:
    if len(boxes) ** 2 <= _FEW_PAIRS:
        left, top, right, bottom = boxes.T.copy()
        before = (left[:, None] < right) & (top[:, None] < bottom)
        first, second = _places(before & before.T)
        return first[first < second], second[first < second]
    order = np.argsort(boxes[:, 1], kind="stable")
    left, top, right, bottom = boxes[order].T
    # Sorted by their tops, a rectangle can only meet the run of those that start above its bottom.
    first, second = _ranges(np.arange(1, len(top) + 1), np.searchsorted(top, bottom))
    meet = (left[first] < right[second]) & (left[second] < right[first])
    first, second = order[first[meet]], order[second[meet]]
    keys = np.minimum(first, second) * len(boxes) + np.maximum(first, second)
    return np.divmod(np.sort(keys), len(boxes))


def shared_areas(first: Floats, second: Floats) -> Floats:
    """The area that each of (N, 4) upright boxes shares with its counterpart."""
    size = np.minimum(first[:, 2:], second[:, 2:]) - np.maximum(first[:, :2], second[:, :2])
    return np.asarray(np.maximum(size[:, 0], 0) * np.maximum(size[:, 1], 0))


def contains(quads: Floats, points: Floats) -> Flags:
    """Whether each of (N, 2) points lies in the parallelogram that its quad's axes span."""
    along, down = axes(quads).transpose(1, 2, 0)
    x, y = (points - centres(quads)).T
    # A point is inside when its offset, crossed with each axis, is under half of the area.
    crossed = np.maximum(np.abs(x * along[1] - y * along[0]), np.abs(x * down[1] - y * down[0]))
    return np.asarray(crossed <= np.abs(signed_areas(quads)) / 2)


def centres(quads: Floats) -> Floats:
    return np.asarray(
        (quads[..., 0, :] + quads[..., 1, :] + quads[..., 2, :] + quads[..., 3, :]) / 4
    )


def spans_within(
    spans: tuple[Floats, Floats, Floats],
    windows: tuple[Floats, Floats, Floats, Floats],
    width: float,
) -> tuple[Indices, Indices]:
    """Pairs of a window and a horizontal span that meets it, sorted by window.

    spans: the left, right and y of at least one. windows: their left, top, right and bottom.
    The search looks in vertical strips of about `width`, so its time is near-linear.
    """
    (starts, ends, ys), (left, top, right, bottom) = spans, windows
    if len(ys) * len(top) <= _FEW_PAIRS:
        across = (starts <= right[:, None]) & (ends >= left[:, None])
        return _places(across & (ys >= top[:, None]) & (ys < bottom[:, None]))
    origin, low = starts.min(), float(ys.min())
    extent, stride = ends.max() - origin, float(ys.max()) - low + 2
    width = max(width, extent / _MOST_STRIPS, 1e-3)

    def strip(x: Floats) -> Indices:
        return np.asarray(np.minimum(np.maximum(x - origin, 0), extent) / width).astype(np.intp)

    def key(strips: Indices, y: Floats) -> Floats:
        return np.asarray(strips * stride + np.minimum(np.maximum(y - low, -0.5), stride - 1.5))

    first, window_first = strip(starts), strip(left)
    span, span_strip = _ranges(first, strip(ends) + 1)
    keys = key(span_strip, ys[span])
    order = keys.argsort()
    span, keys = span[order], keys[order]
    window, window_strip = _ranges(window_first, strip(right) + 1)
    query, place = _ranges(
        *(keys.searchsorted(key(window_strip, y[window])) for y in (top, bottom))
    )
    window, span = window[query], span[place]
    meets = ((starts[span] <= right[window]) & (ends[span] >= left[window])).nonzero()[0]
    window, span = window[meets], span[meets]
    # A pair that shares several strips counts in the first.
    once = window_strip[query[meets]] == np.maximum(first[span], window_first[window])
    return window[once], span[once]


def _places(flags: Flags) -> tuple[Indices, Indices]:
    """`nonzero` takes several times as long on two axes."""
    return np.divmod(flags.ravel().nonzero()[0], flags.shape[1])


def _ranges(starts: Indices, ends: Indices) -> tuple[Indices, Indices]:
    """Every number of every range, with the index of its range first."""
    counts = np.maximum(ends - starts, 0)
    owner = np.arange(len(counts)).repeat(counts)
    return owner, np.arange(len(owner)) + (starts - counts.cumsum() + counts)[owner]


def touching_pairs(quads: Floats) -> list[list[int]]:
    listed: list[list[int]] = touching(quads).tolist()
    return listed


def survivors(quads: Floats, clash: Callable[[int, int], bool], share: float = 0) -> Flags:
    """Of quads that come best first, those that clash with no better survivor.

    `clash` is given the indices of the better quad and of the other. It is only asked about quads
    that may overlap by more than `share` of the smaller.
    """
    alive = np.ones(len(quads), bool)
    for better, other in touching(quads, share).tolist():
        if alive[better] and alive[other] and clash(better, other):
            alive[other] = False
    return alive


def box_overlaps(first: Floats, second: Floats) -> tuple[Floats, Floats, Floats]:
    """For (N, 4) and (M, 4) upright boxes: their (N, 1) and (M,) areas, and the (N, M) shared."""
    low = np.maximum(first[:, None, :2], second[:, :2])
    shared = (np.minimum(first[:, None, 2:], second[:, 2:]) - low).clip(0)
    areas = [(boxes[:, 2:] - boxes[:, :2]).prod(1) for boxes in (first, second)]
    return areas[0][:, None], areas[1], shared[..., 0] * shared[..., 1]


def box_ious(first: Floats, second: Floats) -> Floats:
    area_a, area_b, shared = box_overlaps(first, second)
    return np.asarray(shared / np.maximum(area_a + area_b - shared, 1e-6))
