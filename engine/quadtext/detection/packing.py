"""Boxes onto the detector's few sizes of input, with as few pixels to spare as can be.

The detector does not mind words that are a little narrower or lower than they were, so boxes are
squeezed where that lets a smaller canvas hold them.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in whole pixels."""

# Canvases come in few sizes: for each, a CPU thread spends some 25 ms and 5 MB on kernels.
_HEIGHTS_BY_WIDTH = {
    224: (64, 128, 224, 320),
    320: (128, 224, 320, 448, 640),
    448: (224, 320, 448, 640, 896, 1280),
    512: (288,),
    576: (320,),
    640: (128, 224, 352, 448, 640, 896, 1280),
    896: (224, 448, 640, 896, 1280),
    1280: (128, 352, 768, 960, 1280),
}
SIZES = sorted(((h, w) for w, heights in _HEIGHTS_BY_WIDTH.items() for h in heights), key=math.prod)
"""Heights and widths, smallest first."""
SHORTEST_SIDE, LONGEST_SIDE = 64, 1280
# The least factor on either side.
_SQUEEZE = 0.88
# The blank between two boxes.
_GAP = 8
# Enough to show any word's thickness whole in one tile. `seams` joins words that are longer.
_TILE_OVERLAP = 96
# A seam is as much trouble as so many pixels.
_TILE_COST = 150_000
# A box of this many pixels has a canvas to itself, unless it is a strip under this width.
_LARGE, _STRIP = 300_000, 400


class Sheet(NamedTuple):
    """A canvas's size, and each of its boxes with its place there."""

    height: int
    width: int
    places: list[tuple[Box, Box]]


def area_of(boxes: Iterable[Box]) -> int:
    return sum([(right - left) * (bottom - top) for left, top, right, bottom in boxes])


def tiles(box: Box, squeeze: float = 1) -> list[Box]:
    """Equal, overlapping parts that each fit a canvas, once shrunk by `squeeze`."""
    left, top, right, bottom = box
    across, down = _tile_counts(right - left, bottom - top, squeeze)
    return [
        (x, y, x_end, y_end)
        for y, y_end in _spans(top, bottom, down)
        for x, x_end in _spans(left, right, across)
    ]


@lru_cache(maxsize=64)
def _tile_counts(width: int, height: int, squeeze: float) -> tuple[int, int]:
    """How many go across and down. A side that fits on a canvas stays whole."""

    def count(length: int, side: int) -> float:
        room = int(side / squeeze)
        if length <= LONGEST_SIDE / squeeze:
            return 1 if length <= room else math.inf
        return math.ceil((length - _TILE_OVERLAP) / max(room - _TILE_OVERLAP, 1))

    def cost(size: tuple[int, int]) -> float:
        tall, wide = size
        return count(width, wide) * count(height, tall) * (tall * wide + _TILE_COST)

    if max(width, height) <= LONGEST_SIDE / squeeze:
        return 1, 1
    tall, wide = SIZES[-1] if min(width, height) < _STRIP else min(SIZES, key=cost)
    return int(count(width, wide)), int(count(height, tall))


def _spans(start: int, end: int, count: int) -> list[tuple[int, int]]:
    edges = [start + (end - start - _TILE_OVERLAP) * index // count for index in range(count + 1)]
    return [(first, last + _TILE_OVERLAP) for first, last in pairwise(edges)]


def packed(boxes: Iterable[Box]) -> list[Sheet]:
    parts = [tile for box in boxes for tile in tiles(box, _SQUEEZE)]
    parts.sort(key=lambda box: -area_of([box]))
    sheets = []
    while parts:
        sheet = _first_sheet(parts[:1] if _is_large(parts[0]) else parts)
        placed = {box for box, _ in sheet.places}
        parts = [box for box in parts if box not in placed]
        sheets.append(sheet)
    return sheets


def _is_large(box: Box) -> bool:
    left, top, right, bottom = box
    return area_of([box]) >= _LARGE and min(right - left, bottom - top) >= _STRIP


def _first_sheet(boxes: Sequence[Box]) -> Sheet:
    """The smallest canvas that holds all the boxes, or else the largest with as many as fit."""
    least = bisect_left(SIZES, area_of(boxes) * _SQUEEZE**2, hi=len(SIZES) - 1, key=math.prod)
    for height, width in SIZES[least:]:
        corners = _corners(boxes, int(width / _SQUEEZE), int(height / _SQUEEZE))
        if len(corners) == len(boxes):
            break
    places = [
        (x, y, x + right - left, y + bottom - top)
        for (x, y), (left, top, right, bottom) in zip(corners, boxes, strict=False)
    ]
    across = min(width / max([place[2] for place in places]), 1)
    down = min(height / max([place[3] for place in places]), 1)
    return Sheet(
        height,
        width,
        [(box, _zoomed(place, across, down)) for box, place in zip(boxes, places, strict=False)],
    )


def _corners(boxes: Sequence[Box], width: int, height: int) -> list[tuple[int, int]]:
    """Guillotine packing: where each box goes, up to the first that does not fit."""
    # Free rectangles, as area, x, y, width and height.
    free, corners = [(0, 0, 0, width + _GAP, height + _GAP)], []
    for left, top, right, bottom in boxes:
        wide, tall = right - left + _GAP, bottom - top + _GAP
        room = min([each for each in free if each[3] >= wide and each[4] >= tall], default=None)
        if room is None:
            break
        free.remove(room)
        _, x, y, w, h = room
        corners.append((x, y))
        # The cut leaves the larger remainder whole.
        beside, below = (h, wide) if (w - wide) * h > (h - tall) * w else (tall, w)
        free.append(((w - wide) * beside, x + wide, y, w - wide, beside))
        free.append((below * (h - tall), x, y + tall, below, h - tall))
    return corners


def _zoomed(box: Box, across: float, down: float) -> Box:
    left, top, right, bottom = box
    x, y = int(left * across), int(top * down)
    return x, y, max(round(right * across), x + 1), max(round(bottom * down), y + 1)
